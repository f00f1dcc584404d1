"""What a path in a workspace may be. A path is a key, and is never looked up on a disk."""

import re
import unicodedata
from collections.abc import Collection, Container
from itertools import accumulate, count
from pathlib import PurePosixPath

from agents.errors import ToolError
from agents.models.workspace import MAX_PATH_BYTES
from agents.sandbox.layout import WORKSPACE

MAX_NAME_BYTES = 255
MAX_DEPTH = 32
MAX_NAMED = 20

# Control characters, and the surrogates that stand for bytes which are not UTF-8.
_UNFIT = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


def check_path(path: str) -> str:
    """Returns the path in its plain form, or raises ToolError."""
    if _UNFIT.search(path):
        raise ToolError(f"The path {path[:200]!a} has a control character, or is not UTF-8.")
    parts = [part for part in path.split("/") if part not in {"", "."}]
    if not parts or ".." in parts or path.startswith("/"):
        raise ToolError(f"{path[:200]!r} is not a file's path within the workspace.")
    plain = "/".join(parts)
    is_long = any(len(part.encode()) > MAX_NAME_BYTES for part in parts)
    if is_long or len(plain.encode()) > MAX_PATH_BYTES or len(parts) > MAX_DEPTH:
        raise ToolError(
            f"The path {path[:200]!r} is too long. The limits are {MAX_NAME_BYTES} bytes for a "
            f"name, {MAX_PATH_BYTES:,} for a path, and {MAX_DEPTH} levels."
        )
    return plain


def path_from(given: str) -> str:
    """Checks a path that a model gave, which may be in full, as its code would print it."""
    if given.endswith("/"):
        raise ToolError(f"{given[:200]!r} names a folder. A file's folders are made with it.")
    return check_path(given.removeprefix(f"{WORKSPACE}/"))


def name_from(given: str) -> str:
    """Makes any name, such as an imported attachment's, one that a folder can hold.

    A Mac sends ü as u and its dots. A model would type it whole, and its code find no such file.
    """
    name = _UNFIT.sub("_", unicodedata.normalize("NFC", given)).replace("/", "_")
    return _fitted(name if name.strip(".") else "file")


def free_name(name: str, taken: Container[str]) -> str:
    """Numbers the name until it is not among those taken, which are in folded case."""
    names = (_fitted(name, f" ({number})" if number > 1 else "") for number in count(1))
    return next(each for each in names if each.casefold() not in taken)


def folders_of(path: str) -> list[str]:
    return list(accumulate(path.split("/")[:-1], "{}/{}".format))


def clashes(paths: Collection[str], others: Collection[str]) -> list[str]:
    """Returns those paths that are among the others, or are a folder of one, or lie under one."""
    files = set(others)
    used = files.union(*map(folders_of, files))
    return sorted(p for p in paths if p in used or not files.isdisjoint(folders_of(p)))


def some_of(paths: Collection[str]) -> str:
    """Names the first few paths for a model, and counts the rest."""
    more = [f"and {len(paths) - MAX_NAMED:,} more"] if len(paths) > MAX_NAMED else []
    return ", ".join([*sorted(paths)[:MAX_NAMED], *more])


def _fitted(name: str, number: str = "") -> str:
    suffix = PurePosixPath(name).suffix[-16:]
    room = MAX_NAME_BYTES - len(f"{number}{suffix}".encode())
    stem = name.removesuffix(suffix).encode()[:room].decode(errors="ignore")
    return f"{stem}{number}{suffix}"
