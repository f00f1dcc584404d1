"""Work on a prompt or a reply that may be many megabytes, kept out of the event loop's way.

A thread alone would not do: one call to `json` holds Python's lock from beginning to end.
"""

import asyncio
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

# A value of this weight takes a fraction of a millisecond to write as JSON.
PIECE_WEIGHT = 65_536
# A character weighs one.
ITEM_WEIGHT = 64

_encode = json.JSONEncoder(ensure_ascii=False).encode
# Not the default threads, which tools may fill.
_threads = ThreadPoolExecutor(4, "bulk")
_this_thread = threading.local()


async def work_on(value: object, work: Callable[[], Result]) -> Result:
    """Works in a thread if the value is large. After a cancel, the work ends at its next piece."""
    return work() if _is_small(value) else await in_thread(work)


async def in_thread(work: Callable[[], Result]) -> Result:
    is_abandoned = threading.Event()

    def watched() -> Result:
        _this_thread.is_abandoned = is_abandoned
        return work()

    try:
        return await asyncio.wrap_future(_threads.submit(watched))
    finally:
        is_abandoned.set()


def as_json(value: object) -> bytearray:
    whole = bytearray()
    for piece in json_pieces(value):
        whole += piece
    return whole


def json_pieces(value: object) -> Iterator[bytes]:
    """Yields the value as JSON in UTF-8, without ever holding much of it."""
    if _is_small(value):
        yield _encoded(value)
    elif isinstance(value, str):
        yield b'"'
        for start in range(0, len(value), PIECE_WEIGHT):
            yield _encoded(value[start : start + PIECE_WEIGHT])[1:-1]
        yield b'"'
    elif isinstance(value, dict):
        for index, (key, item) in enumerate(value.items()):
            yield b", " if index else b"{"
            yield from json_pieces(str(key))
            yield b": "
            yield from json_pieces(item)
        yield b"}"
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield b", " if index else b"["
            yield from json_pieces(item)
        yield b"]"


def parse_json(text: str) -> Any:
    """Python can switch threads only in Python code, which the hook runs for each object."""
    return json.loads(text, object_hook=_unless_abandoned)


def _encoded(value: object) -> bytes:
    return _encode(_unless_abandoned(value)).encode(errors="replace")


def _unless_abandoned(value: Result) -> Result:
    if (is_abandoned := getattr(_this_thread, "is_abandoned", None)) and is_abandoned.is_set():
        raise CancelledError
    return value


def _is_small(value: object) -> bool:
    """Looks at no more of the value than a small one has."""
    weight, unseen = 0, [value]
    while unseen and weight <= PIECE_WEIGHT:
        item = unseen.pop()
        if isinstance(item, str):
            weight += len(item)
        elif isinstance(item, dict | list | tuple):
            weight += len(item) * ITEM_WEIGHT
            if weight <= PIECE_WEIGHT:
                unseen += [*item, *item.values()] if isinstance(item, dict) else item
    return weight <= PIECE_WEIGHT
