"""Work on a prompt or a reply that may be many megabytes, kept out of the event loop's way.

A thread alone would not do: one call to `json` holds Python's lock from beginning to end.
"""

import asyncio
import json
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

# A value of this weight takes a fraction of a millisecond to write as JSON.
PIECE_WEIGHT = 65_536
# A character weighs one.
ITEM_WEIGHT = 64

_CONTAINERS = (dict, list, tuple)
_encode = json.JSONEncoder(ensure_ascii=False).encode
# Not the default threads, which tools may fill.
_threads = ThreadPoolExecutor(4, "bulk")
_this_thread = threading.local()


class Written(dict[str, Any]):
    """A body with its JSON, so that one turn in a thread makes both."""

    def __init__(self, body: dict[str, Any]) -> None:
        super().__init__(body)
        self._json: bytearray | None = as_json(body)

    def take_json(self) -> bytearray | None:
        """Gives it only once, so that it is not kept for as long as the reply takes."""
        taken, self._json = self._json, None
        return taken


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
        for index, (items, weight) in enumerate(_batches(value)):
            yield b", " if index else b"["
            if weight > PIECE_WEIGHT:
                yield from json_pieces(items[0])
            else:
                yield _encoded(items)[1:-1]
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


def _batches(items: Iterable[object]) -> Iterator[tuple[list[object], int]]:
    """Yields neighbours that make one piece, with their weight. A large item comes alone."""
    batch: list[object] = []
    total = 0
    for item in items:
        weight = ITEM_WEIGHT + _weight_of(item)
        if batch and total + weight > PIECE_WEIGHT:
            yield batch, total
            batch, total = [], 0
        batch.append(item)
        total += weight
    yield batch, total


def _is_small(value: object) -> bool:
    return _weight_of(value) <= PIECE_WEIGHT


def _weight_of(value: object) -> int:
    """Looks at no more of the value than a small one has."""
    weight, unseen = 0, [value]
    while unseen and weight <= PIECE_WEIGHT:
        item = unseen.pop()
        if isinstance(item, str):
            weight += len(item)
        elif isinstance(item, _CONTAINERS):
            weight += len(item) * ITEM_WEIGHT
            if weight <= PIECE_WEIGHT:
                unseen += item
                if isinstance(item, dict):
                    unseen += item.values()
    return weight
