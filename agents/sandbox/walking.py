"""Walks a folder that code has had, or still has, its hands on. No link is ever followed."""

import os
import stat
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

MAX_DEPTH = 64
MAX_PATH_BYTES = 2048


class TooDeep(Exception):
    pass


def walk(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yields each entry's path and status, a folder before what it holds."""
    return _walk(str(folder), None, "")


def remove_tree(folder: Path) -> None:
    """Unlike shutil.rmtree, chmod and rm cope with any depth and mode. Neither follows a link."""
    for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
        subprocess.run([*command, "--", folder], stderr=subprocess.DEVNULL, check=False)  # noqa: S603


def _walk(name: str, parent: int | None, prefix: str) -> Iterator[tuple[str, os.stat_result]]:
    if prefix.count("/") > MAX_DEPTH or len(os.fsencode(prefix)) > MAX_PATH_BYTES:
        raise TooDeep
    with ExitStack() as stack:
        try:
            fd = _open_folder(name, parent)
        except (FileNotFoundError, NotADirectoryError):  # Running code has just replaced it.
            return
        stack.callback(os.close, fd)
        for entry in stack.enter_context(os.scandir(fd)):
            with suppress(FileNotFoundError):
                status = entry.stat(follow_symlinks=False)
                yield prefix + entry.name, status
                if stat.S_ISDIR(status.st_mode):
                    yield from _walk(entry.name, fd, f"{prefix}{entry.name}/")


def _open_folder(name: str, parent: int | None) -> int:
    """Gives its owner back the right to look, through a handle that no rename can redirect."""
    handle = os.open(name, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    try:
        mode, needed = stat.S_IMODE(os.fstat(handle).st_mode), stat.S_IRUSR | stat.S_IXUSR
        if mode & needed != needed:
            Path(f"/proc/self/fd/{handle}").chmod(mode | needed)
        return os.open(".", os.O_RDONLY, dir_fd=handle)
    finally:
        os.close(handle)
