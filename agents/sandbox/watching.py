"""Measures what a sandbox's processes use between them, which no rlimit can bound."""

import os
import re
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import anyio

from agents.sandbox.layout import SCRATCH
from agents.sandbox.limits import Bound, Limits
from agents.sandbox.walking import TooDeep, walk

PROCESSES_SECONDS = 0.05
FILES_SECONDS = 0.25  # A short call ends before its folder is walked.
_BLOCK_BYTES = 512


async def watch(look: Callable[[], Bound | None], seconds: float) -> Bound:
    """Looks until a limit is met. A costly look is made less often, to take a fifth of a core."""

    def timed() -> tuple[Bound | None, float]:
        began = time.thread_time()
        return look(), time.thread_time() - began

    limit, cost = None, 0.0
    while limit is None:
        await anyio.sleep(max(seconds, 4 * cost))
        limit, cost = await anyio.to_thread.run_sync(timed, abandon_on_cancel=True)
    return limit


class Watcher:
    """A watcher is made before the code starts, to bound the folder's growth. Its methods block."""

    def __init__(self, folder: Path, limits: Limits) -> None:
        self._folder, self._limits = folder, limits
        found = [status for _, status in walk(folder)]
        self._max_entries = len(found) + limits.files
        self._max_bytes = _bytes_on_disk(found) + limits.disk_bytes
        # On a disk that is short of space already, code that writes little can still run.
        self._min_free = min(limits.free_bytes, shutil.disk_usage(folder).free // 2)

    def look_at_processes(self, pid: int) -> Bound | None:
        if shutil.disk_usage(self._folder).free < self._min_free:
            return Bound.FREE_SPACE
        processes, most = _processes(pid), self._limits.memory_bytes
        # The quick count has a page once for each fork that shares it. The slow one is fair.
        if (
            _memory(processes, "status", "RssAnon|RssShmem|VmSwap") > most
            and _memory(processes, "smaps_rollup", "Pss_Anon|Pss_Shmem|SwapPss") > most
        ):
            return Bound.MEMORY
        return None

    def look_at_files(self, pid: int) -> Bound | None:
        try:
            found = [status for _, status in islice(walk(self._folder), self._max_entries + 1)]
        except (TooDeep, PermissionError):  # What cannot be measured is not let through.
            return Bound.FILES
        if len(found) > self._max_entries or _scratch_files(pid) > self._limits.files:
            return Bound.FILES
        found += _unlinked_files(_processes(pid), self._folder.stat().st_dev)
        return Bound.DISK if _bytes_on_disk(found) > self._max_bytes else None


def _bytes_on_disk(found: list[os.stat_result]) -> int:
    return sum({status.st_ino: status.st_blocks for status in found}.values()) * _BLOCK_BYTES


def _scratch_files(pid: int) -> int:
    """An empty file takes none of a tmpfs's size, but does take the kernel's memory."""
    try:
        usages = [os.statvfs(f"/proc/{pid}/root{path}") for path in SCRATCH]
    except OSError:  # The sandbox has just ended.
        return 0
    return sum(usage.f_files - usage.f_ffree for usage in usages)


def _processes(pid: int) -> list[Path]:
    """The sandbox's own /proc lists its processes and no others."""
    return [each for each in _children(Path(f"/proc/{pid}/root/proc")) if each.name.isdigit()]


def _living_thread(process: Path) -> Path:
    """A process whose first thread has ended shows its memory and files only under another."""
    return next(reversed(_children(process / "task")), process)


def _memory(processes: list[Path], report: str, fields: str) -> int:
    kilobytes = 0
    for process in processes:
        with suppress(OSError):  # It has just ended.
            text = (_living_thread(process) / report).read_text(errors="replace")
            kilobytes += sum(map(int, re.findall(rf"^(?:{fields}):\s+(\d+)", text, re.MULTILINE)))
    return kilobytes * 1024


def _unlinked_files(processes: list[Path], device: int) -> Iterator[os.stat_result]:
    for process in processes:
        for descriptor in _children(_living_thread(process) / "fd"):
            with suppress(OSError):  # It has just been closed.
                status = descriptor.stat()
                if stat.S_ISREG(status.st_mode) and not status.st_nlink and status.st_dev == device:
                    yield status


def _children(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:  # Its process has just ended.
        return []
