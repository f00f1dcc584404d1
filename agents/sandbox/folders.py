"""A worker's working folders, kept between calls so that a call copies only what has changed."""

import asyncio
import fcntl
import os
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from agents.sandbox.folder import Folder, Scan
from agents.sandbox.walking import remove_tree
from agents.sizes import MEGABYTE

__all__ = ["Folder", "Folders", "Scan"]

MAX_IDLE_SECONDS = 30 * 60
MAX_IDLE_FOLDERS = 32
MAX_IDLE_BYTES = 4096 * MEGABYTE


class Idle(NamedTuple):
    chat_id: Hashable
    folder: Folder
    since: float


class Folders:
    """Workers may share a root. Each holds a lock on its own part of it for as long as it lives."""

    def __init__(self, root: Path, max_files: int, max_bytes: int) -> None:
        self._root, self._max_files, self._max_bytes = root, max_files, max_bytes
        self._home: Path | None = None
        self._lock = ExitStack()
        self._idle: list[Idle] = []  # The longest idle comes first.
        self._leased: dict[Folder, Hashable] = {}
        self._removals: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def lease(self, chat_id: Hashable) -> AsyncIterator[Folder]:
        """Yields a folder that no other call has, and that no other chat has ever had."""
        home = self._claim_home()
        self._evict(lambda idle: idle.folder.path.parent != home)  # Someone has deleted the root.
        if warm := [idle for idle in self._idle if idle.chat_id == chat_id]:
            self._idle.remove(warm[-1])
            folder = warm[-1].folder
        else:
            folder = Folder(home, self._max_files, self._max_bytes)
        self._leased[folder] = chat_id
        try:
            yield folder
        finally:
            if self._leased.pop(folder, None) is None:
                self._discard(folder)
            else:
                folder.sweep()
                self._idle.append(Idle(chat_id, folder, time.monotonic()))
                self._keep_within_limits()

    @property
    def chat_ids(self) -> set[Hashable]:
        return {*self._leased.values(), *(idle.chat_id for idle in self._idle)}

    def forget(self, chat_id: Hashable) -> None:
        """Removes the chat's folders in the background, a leased one when its call ends."""
        self._leased = {each: chat for each, chat in self._leased.items() if chat != chat_id}
        self._evict(lambda idle: idle.chat_id == chat_id)

    async def tidy(self) -> None:
        """Removes the folders that have long been idle, and those of workers that have died."""
        self._evict(lambda idle: time.monotonic() - idle.since >= MAX_IDLE_SECONDS)
        await asyncio.to_thread(self._remove_orphans)
        if self._removals:
            await asyncio.wait(self._removals)

    async def close(self) -> None:
        self._evict(lambda _: True)
        self._lock.close()
        self._home = None
        await self.tidy()

    def _keep_within_limits(self) -> None:
        while (
            len(self._idle) > MAX_IDLE_FOLDERS
            or sum(idle.folder.size for idle in self._idle) > MAX_IDLE_BYTES
        ):
            self._discard(self._idle.pop(0).folder)

    def _evict(self, should_go: Callable[[Idle], bool]) -> None:
        for idle in list(filter(should_go, self._idle)):
            self._idle.remove(idle)
            self._discard(idle.folder)

    def _discard(self, folder: Folder) -> None:
        async def remove() -> None:
            await folder.close()
            await asyncio.to_thread(remove_tree, folder.path)

        task = asyncio.create_task(remove())
        self._removals.add(task)
        task.add_done_callback(self._removals.discard)

    def _claim_home(self) -> Path:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        while self._home is None or not self._home.exists():
            self._lock.close()
            # Another worker may take it for an orphan before it is locked.
            with suppress(BlockingIOError, FileNotFoundError):
                home = Path(tempfile.mkdtemp(prefix="worker-", dir=self._root))
                self._lock.enter_context(_locked(home))
                self._home = home
        return self._home

    def _remove_orphans(self) -> None:
        for home in self._root.glob("worker-*"):
            with suppress(BlockingIOError, FileNotFoundError), _locked(home):
                remove_tree(home)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(fd)
