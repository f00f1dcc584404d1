"""What one call may use, and the words for a limit that it met."""

import re
import resource
import signal
from dataclasses import dataclass
from enum import StrEnum

from agents.sizes import MEGABYTE


class Bound(StrEnum):
    TIME = "time"
    MEMORY = "memory"
    PROCESSES = "processes"
    OUTPUT = "output"
    DISK = "disk"
    FILES = "files"
    FREE_SPACE = "free_space"


Limit = Bound  # The name that it was released under.


@dataclass(frozen=True)
class Limits:
    seconds: float = 600
    memory_bytes: int = 4096 * MEGABYTE
    processes: int = 256  # Threads count too.
    output_bytes: int = 16 * MEGABYTE
    kept_characters: int = 20_000
    disk_bytes: int = 2048 * MEGABYTE
    scratch_bytes: int = 512 * MEGABYTE  # For each of /tmp and /dev/shm.
    files: int = 100_000  # Folders count too.
    free_bytes: int = 1024 * MEGABYTE

    def of_each_process(self) -> dict[int, int]:
        return {
            # RLIMIT_AS would not do: allocators reserve far more address space than they use.
            resource.RLIMIT_DATA: self.memory_bytes,
            resource.RLIMIT_NPROC: self.processes,
            resource.RLIMIT_FSIZE: self.disk_bytes,
            resource.RLIMIT_NOFILE: 1024,
            resource.RLIMIT_CORE: 0,
        }

    def describe(self, limit: Bound) -> str:
        """Returns a sentence for the model."""
        return {
            Bound.TIME: f"The code ran past the limit of {self.seconds:g} seconds.",
            Bound.MEMORY: f"The code met the limit of {_size(self.memory_bytes)} of memory.",
            Bound.PROCESSES: f"The code met the limit of {self.processes} processes and threads.",
            Bound.OUTPUT: f"The code printed more than the limit of {_size(self.output_bytes)}.",
            Bound.DISK: (
                f"The code ran out of room. It may write {_size(self.disk_bytes)} in the "
                f"workspace, and {_size(self.scratch_bytes)} in /tmp."
            ),
            Bound.FILES: f"The code made over {self.files:,} files, or nested folders too deeply.",
            Bound.FREE_SPACE: "The code was ended because the server's disk is nearly full.",
        }[limit]


_LAST_WORDS = {
    Bound.MEMORY: r"MemoryError|Cannot allocate memory|std::bad_alloc",
    Bound.PROCESSES: r"can't start new thread|Cannot fork|BlockingIOError: \[Errno 11\]|: fork: ",
    Bound.DISK: r"File too large|File size limit exceeded|No space left on device",
}


def limit_behind(exit_code: int, output: str) -> Bound | None:
    """Only the code itself hears that it met an rlimit, so its last line is the only sign."""
    if exit_code == 0:
        return None
    if exit_code == 128 + signal.SIGXFSZ:
        return Bound.DISK
    last_line = output.rstrip().rpartition("\n")[2]
    return next((each for each, words in _LAST_WORDS.items() if re.search(words, last_line)), None)


def _size(count: int) -> str:
    return f"{count / MEGABYTE:,g} MB"
