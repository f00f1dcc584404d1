"""The child's side of `tools/child.py`.

It stands outside that package, whose imports would take longer than most files take to read.
"""

import os
import pickle
import sys

from agents.errors import describe

LENGTH_BYTES = 8


def serve() -> None:
    """Reads a function and its arguments, and writes the outcome back."""
    # Private copies of the pipes, so that the function's own input and output cannot disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        function, arguments = pickle.load(requests)  # noqa: S301
        reply = pickle.dumps((True, function(*arguments)))
    except BaseException as error:
        reply = pickle.dumps((False, describe(error)))
    sys.stdout.flush()
    replies.write(len(reply).to_bytes(LENGTH_BYTES) + reply)
    replies.flush()
    os._exit(0)  # Without waiting for any thread that the function has left running.
