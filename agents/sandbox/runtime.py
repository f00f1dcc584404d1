"""What a sandbox is made of on this machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Runtime:
    bwrap: Path
    python: Path
    # Code sees these besides the system, each at the path that it has outside.
    read_only: tuple[Path, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    # Code sees each of these files, read-only, at the path that is its key.
    placed: Mapping[str, Path] = field(default_factory=dict)
    # These folders look empty even if they lie inside something that code sees.
    hidden: tuple[Path, ...] = ()
