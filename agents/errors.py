"""What can go wrong in a way that a person should be told about.

Problem            has a snake_case code, and a Wording for a person
├── Refusal        a request that will not be carried out, with its HTTP status
└── RunFailure     ends a run as `failed`
ToolError          becomes a tool's result, which the model can act on
└── StillRunning   a cancelled tool's word that its work may be going on
"""

from collections.abc import Iterable, Mapping
from typing import Any

from agents.wording import Wording


class Problem(Exception):
    def __init__(self, code: str, message: str, **values: object) -> None:
        """With values, the message is a template for them. See agents/wording.py."""
        self.code = code
        self.message: str = Wording(message, **values)
        super().__init__(self.message)


class Refusal(Problem):
    def __init__(self, status: int, code: str, message: str, **values: object) -> None:
        super().__init__(code, message, **values)
        self.status = status

    def to_json(self) -> dict[str, str]:
        return {"error": self.code, "message": self.message}


class RunFailure(Problem):
    pass


class ToolError(Exception):
    pass


class StillRunning(ToolError):
    pass


def describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    is_worded = isinstance(error, Problem | ToolError)
    return str(error) if is_worded else f"{type(error).__name__}: {error}".removesuffix(": ")


def describe_faults(faults: Iterable[Mapping[str, Any]]) -> str:
    """Joins some of the `errors()` of a Pydantic ValidationError into one sentence."""
    return "; ".join(f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in faults) + "."


def not_found(thing: str) -> Refusal:
    message = Wording("That {thing} does not exist, or is not yours.", thing=Wording(thing))
    return Refusal(404, f"{thing}_not_found", message)
