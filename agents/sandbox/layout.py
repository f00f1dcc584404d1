"""What code finds inside the sandbox: its files, its variables and the command that starts it."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from agents.sandbox.limits import Limits
from agents.sandbox.runtime import Runtime

Language = Literal["python", "shell"]

WORKSPACE = "/workspace"
SCRATCH = ["/tmp", "/dev/shm"]  # noqa: S108  The sandbox's own.
NOBODY = 65534
MAX_MATH_THREADS = 4

# No module can have these names, so the script never stands in for one of the workspace.
_SCRIPTS = {"python": "/code/run-code.py", "shell": "/code/run-code.sh"}
_STARTING = (Path(__file__).with_name("kit") / "starting.py").read_text(encoding="utf-8")
_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64"]
_HARMLESS_IN_ETC = ["alternatives", "fonts", "ld.so.cache", "localtime", "mime.types"]

# The sandbox's first process. The dot says that the sandbox is ready, and if the worker has died
# meanwhile, writing it fails and the code never starts. The shell stays, to reap orphans.
_INIT = 'echo 1000 >/proc/self/oom_score_adj; printf . || exit; exec 2>&1; "$@"; exit $?'


def is_root() -> bool:
    return os.geteuid() == 0


def owner() -> tuple[int, int]:
    """Returns the user and group of the code. Root would be exempt from the limit on processes."""
    return (NOBODY, NOBODY) if is_root() else (os.geteuid(), os.getegid())


def mounts(runtime: Runtime, folder: Path, limits: Limits) -> list[str]:
    scratch = ["--perms", "1777", "--size", str(limits.scratch_bytes), "--tmpfs"]
    return [
        *("--proc", "/proc", "--dev", "/dev"),
        *(argument for path in SCRATCH for argument in (*scratch, path)),
        *_host_mounts(runtime),
        *_placed_files(runtime),
        *("--bind", str(folder), WORKSPACE, "--chdir", WORKSPACE),
    ]


def _host_mounts(runtime: Runtime) -> Iterator[str]:
    system = [Path(each) for each in _SYSTEM]
    links = [path for path in system if path.is_symlink()]
    for link in links:
        yield from ("--symlink", str(link.readlink()), str(link))
    wanted = {*system, *(Path("/etc", name) for name in _HARMLESS_IN_ETC), *runtime.read_only}
    shown = {path: path.resolve() for path in wanted.difference(links) if path.exists()}
    covered = {
        path / hidden.relative_to(source)
        for path, source in shown.items()
        for hidden in map(Path.resolve, runtime.hidden)
        if hidden.is_relative_to(source) and hidden.is_dir()
    }
    # Outer paths come first, so that libraries kept in a hidden folder still show.
    for path in sorted({*shown, *covered}):
        if path in covered:
            yield from ("--tmpfs", str(path))
        elif not _shows_already(path, shown.keys() - covered, covered):
            yield from ("--dir", str(path.parent), "--ro-bind", str(shown[path]), str(path))
    for path in covered:
        yield from ("--remount-ro", str(path))


def _shows_already(path: Path, shown: set[Path], covered: set[Path]) -> bool:
    return next((each for each in path.parents if each in shown or each in covered), None) in shown


def _placed_files(runtime: Runtime) -> Iterator[str]:
    for path, source in runtime.placed.items():
        yield from ("--perms", "1777", "--dir", str(Path(path).parent))
        yield from ("--ro-bind", str(source), path)


def files(language: Language, code: str) -> dict[str, str]:
    user, group = owner()
    return {
        _SCRIPTS[language]: code,
        "/code/sitecustomize.py": _STARTING,
        "/etc/passwd": f"sandbox:x:{user}:{group}::/tmp:/bin/sh\n",
        "/etc/group": f"sandbox:x:{group}:\n",
        "/etc/hosts": "127.0.0.1 localhost sandbox\n",
    }


def variables(runtime: Runtime) -> dict[str, str]:
    threads = str(min(os.cpu_count() or 1, MAX_MATH_THREADS))
    given = runtime.environment
    return {
        "PATH": f"{runtime.python.parent}:/usr/local/bin:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "MPLBACKEND": "Agg",
        "PYTHONUNBUFFERED": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        **dict.fromkeys(["HOME", "TMPDIR"], SCRATCH[0]),
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], threads),
        **given,
        "PYTHONPATH": ":".join(filter(None, ["/code", given.get("PYTHONPATH")])),
    }


def command(runtime: Runtime, language: Language) -> list[str]:
    shell = "/bin/bash" if Path("/bin/bash").exists() else "/bin/sh"
    program = str(runtime.python) if language == "python" else shell
    as_nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    demotion = [*as_nobody, "--inh-caps=-all"] if is_root() else []
    return ["/bin/sh", "-c", _INIT, "sandbox", *demotion, program, _SCRIPTS[language]]
