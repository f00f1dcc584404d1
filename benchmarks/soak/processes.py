"""Finds a turn's processes in Linux's /proc, by a mark on their command lines."""

import os
from contextlib import suppress
from pathlib import Path

# Each pid with its command line, which tells it from a later process of the same pid.
Processes = dict[int, str]


def mark_of(turn: int | None = None) -> str:
    """Returns a number of seconds to sleep, or with no turn how all of this batch's begin."""
    return f"600.{os.getpid():08}" + ("" if turn is None else f"{turn:06}")


def marked(mark: str) -> Processes:
    pids = (int(name) for name in os.listdir("/proc") if name.isdecimal())  # noqa: PTH208
    return {pid: line for pid in pids if (line := _command_of(pid)).startswith(f"sleep {mark}")}


def with_ancestors(processes: Processes) -> Processes:
    """Adds all that stand between each and its worker: shells, servers, keepers, bubblewrap."""
    found = dict(processes)
    for pid in processes:
        line = [pid]
        while line[-1] not in {0, os.getpid()}:
            line.append(_parent_of(line[-1]))
        found |= {each: _command_of(each) for each in line[:-2] if line[-1]}
    return found


def still_alive(processes: Processes) -> Processes:
    return {pid: line for pid, line in processes.items() if line and _command_of(pid) == line}


def _command_of(pid: int) -> str:
    """It is empty for a process that has died, even before its parent has collected it."""
    with suppress(OSError), open(f"/proc/{pid}/cmdline", "rb", buffering=0) as file:  # noqa: PTH123
        return file.read(200).replace(b"\0", b" ").decode(errors="replace")
    return ""


def _parent_of(pid: int) -> int:
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return 0
