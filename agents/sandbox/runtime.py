"""The programs and libraries that a sandbox is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Runtime:
    bwrap: Path
    python: Path
    # What code can read besides the system: Python's prefixes, libraries and fonts.
    read_only: tuple[Path, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    # Folders that are covered up even where they lie under something that code can read.
    hidden: tuple[Path, ...] = ()
