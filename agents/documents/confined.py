"""The child's side of `bounds.py`. It imports little, so that a reader starts quickly."""

import os
import resource
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from agents.errors import Problem

T = TypeVar("T")


@dataclass
class Refused:
    code: str
    message: str


def read_within(memory_bytes: int, reader: Callable[[bytes], T], data: bytes) -> T | Refused:
    # openpyxl imports NumPy, which would set aside 40 MB of the memory for each core.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # The system's own limit is lower, or it is macOS, which has none.
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    try:
        return reader(data)
    except Problem as problem:
        return Refused(problem.code, problem.message)
