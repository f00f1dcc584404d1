"""Keeps the vectors of documents that are being searched in memory, a byte to a dimension.

NumPy is imported late, since an install without documents never needs its 20 MB. It works on one
block at a time, on a thread, and lets go of Python's lock while it multiplies.
"""

import heapq
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING
from uuid import UUID

from django.db.models import QuerySet

from agents import db
from agents.models import Document, Passage

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NEAREST = 30
BLOCK = 1000
# Passages that are loaded, and compared, between two chances for a Stop to end the search.
LOADED_AT_ONCE = 2000
COMPARED_AT_ONCE = 20_000
IDLE_SECONDS = 1800
# The similarity of a vector to itself is at least this, for all its rounding.
SAME = 0.999


@dataclass(frozen=True)
class VectorBlock:
    ids: "NDArray[np.int64]"
    rounded: "NDArray[np.int8]"
    lengths: "NDArray[np.float32]"


Block = VectorBlock  # The name that it was released under.


@dataclass(frozen=True)
class Version:
    """While these fields stay the same, a document's vectors are only added to."""

    document: UUID
    read_at: datetime | None
    model: str
    vector_bytes: int


@dataclass(frozen=True)
class Loaded:
    blocks: tuple[VectorBlock, ...] = ()
    count: int = 0
    last_id: int = 0


@dataclass
class Kept:
    loaded: Loaded = field(default_factory=Loaded)
    used_at: float = 0


_kept: dict[Version, Kept] = {}


async def nearest(documents: QuerySet[Document], vector: bytes, username: str) -> dict[int, float]:
    """Returns the similarity of each of the nearest passages by its id, the nearest first."""
    rows = documents.values_list("pk", "read_at", "embedding_model", "embedded_count")
    wanted = []
    for pk, read_at, model, count in await db.read(list, rows):
        version = Version(pk, read_at, model, len(vector))
        kept = _kept.setdefault(version, Kept())
        kept.used_at = time.monotonic()
        wanted.append((version, kept, count))
    while behind := [(v, kept, count) for v, kept, count in wanted if kept.loaded.count < count]:
        await db.read_for(username, _load_some, behind)
    blocks = [block for _, kept, _ in wanted for block in kept.loaded.blocks]
    found: list[tuple[float, int]] = []
    while blocks:
        found += await db.read_for(username, _compare_some, blocks, vector)
    return {-negated_id: similarity for similarity, negated_id in heapq.nlargest(NEAREST, found)}


def similarities(others: Sequence[bytes], vector: bytes) -> list[float]:
    return list(_compared(_block(dict(enumerate(others)), len(vector)), _unit(vector)).tolist())


def forget_idle() -> None:
    long_ago = time.monotonic() - IDLE_SECONDS
    for version in [version for version, kept in _kept.items() if kept.used_at < long_ago]:
        del _kept[version]


def _load_some(behind: list[tuple[Version, Kept, int]]) -> None:
    """Two searches may load the same block, and either's result is whole."""
    room = LOADED_AT_ONCE
    for version, kept, count in behind:
        before = kept.loaded
        if (size := min(count - before.count, BLOCK)) <= 0:
            continue
        later = Passage.objects.filter(document=version.document, pk__gt=before.last_id)
        rows = dict(later.order_by("pk").values_list("pk", "embedding")[:size])
        blocks = (*before.blocks, _block(rows, version.vector_bytes))
        kept.loaded = Loaded(blocks, before.count + size, max(rows, default=before.last_id))
        if (room := room - size) <= 0:
            return


def _block(vectors: Mapping[int, bytes | memoryview], vector_bytes: int) -> VectorBlock:
    import numpy as np

    # A server may have put another model behind the same name. Such vectors are near to nothing.
    blank = bytes(vector_bytes)
    joined = b"".join(vector if len(vector) == len(blank) else blank for vector in vectors.values())
    exact = np.nan_to_num(np.frombuffer(joined, np.float32)).reshape(len(vectors), len(blank) // 4)
    peaks = abs(exact).max(axis=1, keepdims=True, initial=1e-20)
    rounded = np.rint(exact / peaks * 127)
    lengths = np.linalg.norm(rounded, axis=1).clip(min=1)
    return VectorBlock(np.fromiter(vectors, np.int64), rounded.astype(np.int8), lengths)


def _compare_some(blocks: list[VectorBlock], vector: bytes) -> list[tuple[float, int]]:
    """Takes blocks off the list. Ids are negated, so that the earlier of two equals wins."""
    import numpy as np

    taken, count, unit = [], 0, _unit(vector)
    while blocks and count < COMPARED_AT_ONCE:
        taken.append(blocks.pop(0))
        count += len(taken[-1].ids)
    scores = np.concatenate([_compared(block, unit) for block in taken])
    ids = np.concatenate([block.ids for block in taken])
    return [(float(scores[at]), -int(ids[at])) for at in (-scores).argsort(stable=True)[:NEAREST]]


def _compared(block: VectorBlock, unit: "NDArray[np.float32]") -> "NDArray[np.float32]":
    import numpy as np

    # The library behind `@` would spin a thread on every core, and einsum does not.
    products: NDArray[np.float32] = np.einsum("ij,j", block.rounded.astype(np.float32), unit)
    return products / block.lengths


def _unit(vector: bytes) -> "NDArray[np.float32]":
    import numpy as np

    exact = np.nan_to_num(np.frombuffer(vector, np.float32))
    return exact / (np.linalg.norm(exact) or np.float32(1))
