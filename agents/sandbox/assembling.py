"""Makes a runtime of bubblewrap and a Python environment, or finds out why there can be none."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import anyio

from agents.sandbox.remedies import Cause, cause_of_refusal
from agents.sandbox.running import probe
from agents.sandbox.runtime import Runtime

SURVEY_SECONDS = 60

_SURVEY = Path(__file__).with_name("kit") / "survey.py"
# Matplotlib ignores a font list unless it can write beside it, and code can write only in /tmp.
_CHARTS = "/tmp/.matplotlib"  # noqa: S108  The sandbox's own.
# A prefix may be as wide as ~/.local, so code sees only these parts of it.
_PARTS_OF_A_PREFIX = ["bin", "lib", "lib64", "pyvenv.cfg"]


@dataclass(frozen=True)
class Obstacle:
    cause: Cause
    # The words of the program that failed.
    detail: str = ""


async def assemble(python: Path, cache: Path, hidden: tuple[Path, ...]) -> Runtime | Obstacle:
    """Returns a runtime only once Python has really run in it."""
    if sys.platform != "linux":
        return Obstacle(Cause.NOT_LINUX)
    places = os.pathsep.join([str(python.parent), *os.get_exec_path()])
    if not (bwrap := shutil.which("bwrap", path=places)):
        return Obstacle(Cause.NO_BUBBLEWRAP)
    if not python.exists():
        return Obstacle(Cause.NO_LIBRARIES)
    try:
        with anyio.fail_after(SURVEY_SECONDS):
            survey = await anyio.run_process([python, "-I", _SURVEY, cache], env={}, check=False)
    except OSError as error:
        return Obstacle(Cause.NO_LIBRARIES, str(error) or f"{python} did not answer.")
    if survey.returncode:
        last_line = survey.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return Obstacle(Cause.NO_LIBRARIES, last_line)
    found = json.loads(survey.stdout)
    if "missing" in found:
        return Obstacle(Cause.NO_LIBRARIES, f"{python} has no {', '.join(found['missing'])}.")

    # The interpreter is often a link into a folder that is itself a link.
    prefixes = {*map(Path, found["prefixes"]), *(link.parent.parent for link in _links(python))}
    parts = {prefix / part for prefix in prefixes for part in _PARTS_OF_A_PREFIX}
    runtime = Runtime(
        bwrap=Path(bwrap).absolute(),
        python=python,
        read_only=tuple(filter(Path.exists, sorted({*parts, *map(Path, found["libraries"])}))),
        environment={
            "MPLCONFIGDIR": _CHARTS,
            "PYTHONPATH": _CHARTS,
            "MPLBACKEND": "module://saving_backend",
        },
        placed={f"{_CHARTS}/{path.name}": path for path in map(Path, found["for_charts"])},
        hidden=hidden,
    )
    words = await probe(runtime)
    return Obstacle(cause_of_refusal(words), words) if words else runtime


def is_intact(runtime: Runtime) -> bool:
    return all(map(Path.exists, [runtime.bwrap, runtime.python, *runtime.placed.values()]))


def _links(path: Path) -> list[Path]:
    """Returns each path on the way from this one to the real file."""
    if not path.is_symlink():
        return [path, path.resolve()]
    return [path, *_links(Path(os.path.normpath(path.parent / path.readlink())))]
