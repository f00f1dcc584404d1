"""The limits here are small, and the code would end by itself if one did not hold."""

import shutil

import pytest

from agents.sandbox.limits import Bound, Limits
from agents.sandbox.running import Outcome
from agents.sizes import MEGABYTE

FORKS = """
import os, time
{before}
for _ in range(4):
    if not os.fork():
        {within}
        time.sleep({seconds})
        os._exit(0)
for _ in range(4):
    os.wait()
"""
UNLINKED = """
import tempfile, time
files = [tempfile.TemporaryFile(dir=".", buffering=0) for _ in range(4)]
for file in files:
    file.write(bytes(600_000))
time.sleep(30)
"""
MEMORY, DISK = {"memory_bytes": 100 * MEGABYTE}, {"disk_bytes": MEGABYTE}
CASES = {
    "time": (Bound.TIME, {"seconds": 0.05}, "shell", "exec >&- 2>&-; sleep 30"),
    "memory of one": (Bound.MEMORY, MEMORY, "python", "bytearray(200_000_000)"),
    "memory of all": (
        Bound.MEMORY,
        MEMORY,
        "python",
        FORKS.format(before="", within="held = b'x' * 40_000_000", seconds=30),
    ),
    "shared memory": (
        Bound.MEMORY,
        MEMORY,
        "python",
        "import mmap, time\nm = mmap.mmap(-1, 150_000_000)\n"
        "for _ in range(150): m.write(bytes(1_000_000))\ntime.sleep(30)",
    ),
    "processes": (
        Bound.PROCESSES,
        {"processes": 8},
        "python",
        "import subprocess\nfor _ in range(20): subprocess.Popen(['sleep', '30'])",
    ),
    "threads": (
        Bound.PROCESSES,
        {"processes": 8},
        "python",
        "import threading, time\n"
        "for _ in range(20): threading.Thread(target=time.sleep, args=[30], daemon=True).start()",
    ),
    "one file": (Bound.DISK, DISK, "shell", "head -c 2000000 /dev/zero >a"),
    "sparse file": (Bound.DISK, DISK, "python", "open('a', 'w').truncate(2_000_000)"),
    "all files": (
        Bound.DISK,
        DISK,
        "shell",
        "mkdir d; for n in 1 2 3; do head -c 600000 /dev/zero >d/$n; done; chmod 0 d; sleep 30",
    ),
    "unlinked files": (Bound.DISK, DISK, "python", UNLINKED),
    **{
        place: (
            Bound.DISK,
            {"scratch_bytes": MEGABYTE},
            "shell",
            f"head -c 2000000 /dev/zero >{place}/a",
        )
        for place in ("/tmp", "/dev/shm")
    },
    "many files": (Bound.FILES, {"files": 50}, "shell", "touch $(seq 60); sleep 30"),
    "many in /tmp": (Bound.FILES, {"files": 50}, "shell", "cd /tmp; touch $(seq 60); sleep 30"),
    "depth": (Bound.FILES, {}, "shell", f"mkdir -p {'d/' * 70}; sleep 30"),
}


@pytest.mark.parametrize(("limit", "limits", "language", "code"), CASES.values(), ids=CASES)
async def test_the_limit_that_ends_the_code_is_named(execute, limit, limits, language, code):
    outcome = await execute(language, code, **limits)
    assert outcome.limit == limit, outcome
    assert outcome.exit_code != 0


async def test_a_flood_of_output_is_ended_and_its_two_ends_are_kept(execute):
    code = "echo first; yes | head -c 20000000"
    pieces = []

    outcome = await execute("shell", code, pieces.append, output_bytes=200_000, kept_characters=20)

    assert outcome.limit == Bound.OUTPUT
    shown = "".join(pieces)
    assert 200_000 < len(shown) < 400_000
    gap = f"[{len(shown) - 20:,} characters are left out here.]"
    assert outcome.output == f"first\ny\ny\n\n{gap}\n{shown[-10:]}"


async def test_shared_pages_and_files_that_were_there_are_not_counted(execute, folder):
    (folder / "attached").write_bytes(bytes(2 * MEGABYTE))
    code = FORKS.format(before="held = b'x' * 40_000_000", within="", seconds=0.3)
    assert await execute("python", code, **MEMORY, **DISK) == Outcome(0, "")


async def test_code_is_ended_before_it_takes_the_last_of_the_disk(execute, folder, monkeypatch):
    usage = shutil.disk_usage(folder)

    def usage_of_a_small_disk(_):
        return usage._replace(free=(4 if (folder / "big").exists() else 10) * MEGABYTE)

    monkeypatch.setattr(shutil, "disk_usage", usage_of_a_small_disk)

    assert await execute("shell", "sleep 0.15") == Outcome(0, "")
    assert (await execute("shell", "touch big; sleep 30")).limit == Bound.FREE_SPACE


def test_every_limit_has_words_of_its_own():
    assert len({Limits().describe(limit) for limit in Bound}) == len(Bound)
    assert "4,096 MB" in Limits().describe(Bound.MEMORY)
