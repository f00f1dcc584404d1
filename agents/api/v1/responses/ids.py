"""The ids of a response and of its items. Each holds its run's id, so none needs a row."""

import re
from typing import NamedTuple
from uuid import UUID

_RESPONSE = re.compile("resp_([0-9a-f]{32})")
_ITEM = re.compile("(rs|msg|fc|ctc|tsc)_([0-9a-f]{32})([0-9a-f]{3,6})")


class ItemId(NamedTuple):
    prefix: str
    run_id: UUID
    # Counts the response's reasoning items, its messages or its calls, from 0.
    number: int

    def __str__(self) -> str:
        return f"{self.prefix}_{self.run_id.hex}{self.number:03x}"


def response_id(run_id: UUID) -> str:
    return f"resp_{run_id.hex}"


def run_named_by(id: str) -> UUID | None:
    return UUID(found[1]) if (found := _RESPONSE.fullmatch(id)) else None


def item_named_by(id: object) -> ItemId | None:
    found = _ITEM.fullmatch(id) if isinstance(id, str) else None
    return ItemId(found[1], UUID(found[2]), int(found[3], 16)) if found else None
