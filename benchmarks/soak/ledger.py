"""The effect that the soak's tools have: a line in a file that only grows.

It is imported by workers and tool processes alike, so it needs nothing but the standard library.
"""

import os
import subprocess
import time
from pathlib import Path

FOLDER_VARIABLE = "SOAK_FOLDER"
POLL_SECONDS = 0.2


def record(key: str) -> None:
    """One write to a file that is open for appending is never mixed with another."""
    with Path(os.environ[FOLDER_VARIABLE], "ledger").open("ab", buffering=0) as ledger:
        ledger.write(f"{key} {time.monotonic()}\n".encode())


def read(folder: Path) -> list[tuple[str, float]]:
    lines = map(str.split, (folder / "ledger").read_text().splitlines())
    return [(key, float(at)) for key, at in lines]


def is_held(hold: str) -> bool:
    """A call goes on working for as long as a file of that name is there."""
    return bool(hold) and Path(os.environ[FOLDER_VARIABLE], hold).exists()


def act_with_processes(key: str, hold: str, mark: str) -> None:
    """While it is held, it has a child and one that has detached and ignores SIGTERM."""
    record(key)
    if not is_held(hold):
        return
    commands = [f"exec sleep {mark}", f"trap '' TERM HUP; exec setsid sleep {mark}"]
    # They hold none of the worker's pipes, so it cannot tell from those that they live.
    none = subprocess.DEVNULL
    children = [
        subprocess.Popen(["/bin/sh", "-c", command], stdin=none, stdout=none, stderr=none)
        for command in commands
    ]
    while is_held(hold):
        time.sleep(POLL_SECONDS)
    for child in children:
        child.kill()
        child.wait()
