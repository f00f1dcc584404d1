"""What a chat's files should be, worked out from the calls that finished and the undos."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

Files = dict[str, bytes]
# Each text file has this line once, and an edit goes before it.
LAST_LINE = "END\n"


class Edit(NamedTuple):
    how: Literal["write", "append", "insert", "remove"]
    path: str
    data: bytes = b""


def edited(files: Files, edits: Iterable[Edit]) -> Files:
    files, last = dict(files), LAST_LINE.encode()
    for how, path, data in edits:
        before = files.pop(path, b"")
        results = {"write": data, "append": before + data}
        if how != "remove":
            files[path] = results.get(how) or before.replace(last, data + last)
    return files


@dataclass
class Layer:
    """What one run changed. None stands for a file that it deleted."""

    run: str
    changes: dict[str, bytes | None]
    is_undone: bool = False


class Workspace:
    def __init__(self) -> None:
        self.layers: list[Layer] = []

    @property
    def files(self) -> Files:
        latest = {path: data for each in self.in_force for path, data in each.changes.items()}
        return {path: data for path, data in latest.items() if data is not None}

    @property
    def in_force(self) -> list[Layer]:
        return [layer for layer in self.layers if not layer.is_undone]

    def add_run(self, run: str, edits: list[Edit], *, is_undone: bool = False) -> None:
        before, after = self.files, edited(self.files, edits)
        paths = (path for path in before | after if before.get(path) != after.get(path))
        if changes := {path: after.get(path) for path in paths}:
            self.layers.append(Layer(run, changes, is_undone))

    def can_undo(self, layer: Layer) -> bool:
        later = self.in_force[self.in_force.index(layer) + 1 :]
        return not any(layer.changes.keys() & each.changes.keys() for each in later)
