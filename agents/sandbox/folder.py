"""A working folder: a copy of a workspace that code may change, and a cache for the next call."""

import asyncio
import hashlib
import mmap
import os
import shutil
import stat
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, TypeVar
from uuid import uuid4

from agents.errors import ToolError
from agents.sandbox.layout import owner
from agents.sandbox.walking import TooDeep, remove_tree, walk
from agents.sizes import MEGABYTE

T = TypeVar("T")
Content = tuple[str, int]  # The SHA-256 digest in hex, and the size.

# Every file can be run, so a workspace needs no record of modes.
MODE = 0o755
ENTRIES_PER_FILE = 4  # Room for folders and links, beside the files that are allowed.


@dataclass(frozen=True)
class Scan:
    files: dict[str, Content]
    empty_folders: list[str]
    left_out: list[str]  # Links, pipes and sockets.


class Known(NamedTuple):
    content: Content
    signature: tuple[int, ...]


class Folder:
    """All work on the disk is done in order by the folder's one thread.

    So a cancel need not wait for it: the next job starts only when the abandoned one has ended.
    """

    def __init__(self, parent: Path, max_files: int, max_bytes: int) -> None:
        self.path = parent / uuid4().hex
        self.size = 0
        self._max_files, self._max_bytes = max_files, max_bytes
        self._brought_files = self._brought_bytes = self._brought_entries = 0
        self._unscanned: tuple[Mapping[str, Content], Collection[str]] | None = None
        self._index: dict[str, Known] = {}
        self._target: IO[bytes] | None = None
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="folder")
        self._abandoned = threading.Event()

    async def bring_to(
        self,
        files: Mapping[str, Content],
        empty_folders: Collection[str],
        copy: Callable[[str, IO[bytes]], Awaitable[None]],
    ) -> None:
        """Makes the folder hold exactly these. `copy` writes the bytes of a file that it lacks."""
        self._unscanned = files, empty_folders
        for path in await self._do(self._prune, files, empty_folders):
            await copy(path, await self._do(self._create, path))
            await self._do(self._complete, path, files[path])
        await self._do(self._make_changes_show)

    async def scan(self) -> Scan:
        """Says what the folder holds, once no code runs in it. Raises ToolError if too much."""
        scan = await self._do(self._scan)
        self._unscanned = None
        return scan

    def sweep(self) -> None:
        """Starts to clear away what a call left unscanned, which may be filling the disk."""
        if self._unscanned:
            files, empty_folders = self._unscanned
            self._thread.submit(self._work, threading.Event(), self._prune, files, empty_folders)
            self._unscanned = None

    async def close(self) -> None:
        """Waits for the folder's thread to end. The files are left for the pool to remove."""
        closed = self._thread.submit(self._close_target)
        self._thread.shutdown(wait=False)
        await asyncio.shield(asyncio.wrap_future(closed))

    async def _do(self, job: Callable[..., T], *arguments: object) -> T:
        abandoned = threading.Event()
        try:
            future = self._thread.submit(self._work, abandoned, job, *arguments)
            return await asyncio.wrap_future(future)
        finally:
            abandoned.set()

    def _work(self, abandoned: threading.Event, job: Callable[..., T], *arguments: object) -> T:
        self._abandoned = abandoned
        return job(*arguments)

    def _check_wanted(self) -> None:
        if self._abandoned.is_set():
            raise CancelledError

    def _entries(self) -> dict[str, os.stat_result]:
        most = self._brought_entries + ENTRIES_PER_FILE * self._max_files
        entries = {}
        try:
            for path, status in walk(self.path):
                self._check_wanted()
                entries[path] = status
                if len(entries) > most:
                    raise ToolError(self._too_many())
        except TooDeep:
            raise ToolError("The workspace's folders are nested too deeply.") from None
        return entries

    def _too_many(self) -> str:
        return f"A workspace can hold {self._max_files:,} files, and this would be more."

    def _prune(self, files: Mapping[str, Content], empty_folders: Collection[str]) -> list[str]:
        """Removes all that is not as wanted, makes the folders, and returns the missing files."""
        self._close_target()
        folders = {*empty_folders, *_folders_above([*files, *empty_folders])}
        if unfit := [path for path in [*files, *folders] if {"", ".", ".."} & {*path.split("/")}]:
            raise ToolError(f"{unfit[0]!r} is not a path within the workspace.")
        self._brought_files, self._brought_entries = len(files), len(files) + len(folders)
        self.size = self._brought_bytes = sum(size for _, size in files.values())

        self.path.mkdir(exist_ok=True)
        self.path.chmod(MODE)
        try:
            entries = self._entries()
        except ToolError:
            remove_tree(self.path)
            self.path.mkdir()
            entries = {}
        for path, status in entries.items():
            if stat.S_ISDIR(status.st_mode) and stat.S_IMODE(status.st_mode) != MODE:
                (self.path / path).chmod(MODE)
        self._index = {
            path: known
            for path, known in self._index.items()
            if path in entries
            and known == (files.get(path), _signature(entries[path]))
            and entries[path].st_nlink == 1  # With a hard link, one change would alter two files.
        }
        for path, status in reversed(entries.items()):
            self._check_wanted()
            if not stat.S_ISDIR(status.st_mode):
                if path not in self._index:
                    (self.path / path).unlink()
            elif path in folders:
                folders.remove(path)
            else:
                (self.path / path).rmdir()
        for path in sorted(folders):
            (self.path / path).mkdir()
            _hand_over(self.path / path)
        missing = [path for path in files if path not in self._index]
        if sum(files[path][1] for path in missing) > shutil.disk_usage(self.path).free // 2:
            raise ToolError("The server's disk is too full to hold a copy of the workspace.")
        return missing

    def _create(self, path: str) -> IO[bytes]:
        self._target = (self.path / path).open("xb")
        return self._target

    def _close_target(self) -> None:
        """A thread that an interrupted `copy` left behind can write no more after this."""
        target, self._target = self._target, None
        if target:
            target.close()

    def _complete(self, path: str, content: Content) -> None:
        self._close_target()
        _hand_over(self.path / path)
        status = (self.path / path).stat()
        if status.st_size != content[1]:
            raise ToolError(f"The stored copy of {path!r} is damaged: its size is wrong.")
        self._index[path] = Known(content, _signature(status))

    def _make_changes_show(self) -> None:
        """Sees to it that any change from now on alters the signature of a file that is known."""
        if not _dates_mapped_writes(self.path.parent):
            self._index = {}
        # A change in the same tick of the disk's clock as the last would leave no trace.
        ticks = {known.signature[0] for known in self._index.values()}
        self.path.touch()
        while self.path.stat().st_ctime_ns in ticks:
            self._check_wanted()
            time.sleep(0.001)
            self.path.touch()

    def _scan(self) -> Scan:
        entries = self._entries()
        files = {path: status for path, status in entries.items() if stat.S_ISREG(status.st_mode)}
        folders = {path for path, status in entries.items() if stat.S_ISDIR(status.st_mode)}
        # Attachments alone may pass a limit, and code must still be able to read them.
        if len(files) > max(self._max_files, self._brought_files):
            raise ToolError(self._too_many())
        size = sum(status.st_size for status in files.values())
        if size > max(self._max_bytes, self._brought_bytes):
            raise ToolError(
                f"A workspace can hold {self._max_bytes / MEGABYTE:,g} MB, and this would be "
                f"{size / MEGABYTE:,.1f} MB."
            )
        self.size = size
        self._index = {path: self._know(path, status) for path, status in files.items()}
        return Scan(
            files={path: known.content for path, known in self._index.items()},
            empty_folders=sorted(folders - _folders_above([*files, *folders])),
            left_out=sorted(map(_printable, entries.keys() - files.keys() - folders)),
        )

    def _know(self, path: str, status: os.stat_result) -> Known:
        if (known := self._index.get(path)) and known.signature == _signature(status):
            return known
        if stat.S_IMODE(status.st_mode) != MODE:
            (self.path / path).chmod(MODE)
        digest = hashlib.sha256()
        with (self.path / path).open("rb") as file:
            while piece := file.read(MEGABYTE):
                self._check_wanted()
                digest.update(piece)
            return Known((digest.hexdigest(), file.tell()), _signature(os.fstat(file.fileno())))


def _signature(status: os.stat_result) -> tuple[int, ...]:
    """Code can set a file's mtime back, but not its ctime."""
    return status.st_ctime_ns, status.st_mtime_ns, status.st_ino, status.st_size, status.st_mode


def _dates_mapped_writes(folder: Path) -> bool:
    """Says whether a write through mmap changes a file's times here. On a tmpfs it does not."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"0")
        os.utime(file.fileno(), (0, 0))
        with mmap.mmap(file.fileno(), 1) as mapped:
            mapped[0] += 1
        return os.fstat(file.fileno()).st_mtime != 0


def _hand_over(path: Path) -> None:
    path.chmod(MODE)
    os.chown(path, *owner())


def _folders_above(paths: Collection[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
