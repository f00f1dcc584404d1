"""What a tool shows people while it runs. The model is sent only its result."""

from collections.abc import Callable
from contextvars import ContextVar

# The loop sets it in each call's task.
output_of_call: ContextVar[Callable[[str], None]] = ContextVar("output_of_call")


def show_output(text: str) -> None:
    """Adds to the text under the running call. Outside an async tool's call it does nothing."""
    if show := output_of_call.get(None):
        show(text)
