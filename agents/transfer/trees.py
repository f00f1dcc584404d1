"""Checks that the turns or messages of a file form a tree, and puts them in order."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol, TypeVar

from agents.transfer.limits import BadFile
from agents.wording import Wording


class Linked(Protocol):
    id: str
    parent_id: str | None


L = TypeVar("L", bound=Linked)


def parents_first(items: Sequence[L], noun: str) -> list[L]:
    """Orders the items branch by branch. It does not recurse, since a long chat is a deep tree."""
    ids, noun = {item.id for item in items}, Wording(noun)
    if len(ids) < len(items):
        raise BadFile("Two of its {noun}s have the same id.", noun=noun)
    children: dict[str | None, list[L]] = defaultdict(list)
    for item in items:
        if item.parent_id is not None and item.parent_id not in ids:
            raise BadFile(
                "The {noun} {id!r} follows one that is not in the file.", noun=noun, id=item.id
            )
        children[item.parent_id].append(item)
    ordered, waiting = [], children[None][::-1]
    while waiting:
        ordered.append(item := waiting.pop())
        waiting += reversed(children[item.id])
    if len(ordered) < len(items):
        raise BadFile("Its {noun}s follow one another in a circle.", noun=noun)
    return ordered
