"""Why a machine has no sandbox, and the one command that mends each cause."""

import platform
import re
import shlex
import sys
from contextlib import suppress
from enum import StrEnum
from importlib import metadata
from pathlib import Path

from agents.wording import Wording


class Cause(StrEnum):
    TURNED_OFF = "turned_off"
    NOT_LINUX = "not_linux"
    NO_BUBBLEWRAP = "no_bubblewrap"
    OLD_BUBBLEWRAP = "old_bubblewrap"
    FETCHING = "fetching"
    NO_LIBRARIES = "no_libraries"
    CONTAINER = "container"
    APPARMOR = "apparmor"
    NO_NAMESPACES = "no_namespaces"
    UNKNOWN = "unknown"


EXPLANATIONS = {
    Cause.TURNED_OFF: Wording("The sandbox is turned off by STOPPROJECT_SANDBOX."),
    Cause.NOT_LINUX: Wording(
        "The sandbox needs Linux. Run the server in a Linux container or virtual machine."
    ),
    Cause.NO_BUBBLEWRAP: Wording("The sandbox needs bubblewrap, which is not installed."),
    Cause.OLD_BUBBLEWRAP: Wording("The sandbox needs bubblewrap 0.8 or newer."),
    Cause.FETCHING: Wording("The sandbox is being set up, which takes a minute or two."),
    Cause.NO_LIBRARIES: Wording("The sandbox’s Python libraries are not installed."),  # noqa: RUF001
    Cause.CONTAINER: Wording(
        "This container may not make a sandbox. Allowing that loosens the container’s own "  # noqa: RUF001
        "confinement, so read docs/sandbox.md first."
    ),
    Cause.APPARMOR: Wording("AppArmor does not let bubblewrap make a sandbox."),
    Cause.NO_NAMESPACES: Wording("The sandbox needs user namespaces, which are turned off."),
    Cause.UNKNOWN: Wording("The sandbox does not start. See docs/sandbox.md."),
}

_INSTALLERS = {
    "debian": "apt-get install bubblewrap",
    "fedora": "dnf install bubblewrap",
    "suse": "zypper install bubblewrap",
    "arch": "pacman -S bubblewrap",
    "alpine": "apk add bubblewrap",
}
_COMPOSE = "docker compose -f deploy/compose.yaml -f deploy/compose.sandbox.yaml up -d"
# Ubuntu's own profile, which 24.04 ships but does not load. It names /usr/bin/bwrap alone.
_LOAD_PROFILE = (
    "sudo sh -c 'apt-get install -y bubblewrap apparmor-profiles"
    " && cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/"
    " && apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict'"
)
# Either of these at 0 turns user namespaces off. Each is given with a value that turns them on.
_NAMESPACE_SWITCHES = {"user.max_user_namespaces": 15000, "kernel.unprivileged_userns_clone": 1}
_CONTAINER_MARKS = [".dockerenv", "run/.containerenv", "run/secrets/kubernetes.io"]


def cause_of_refusal(words: str, root: Path = Path("/")) -> Cause:
    """Bubblewrap's words are much the same whatever forbade it, so this looks at the machine."""
    if "Unknown option" in words:
        return Cause.OLD_BUBBLEWRAP
    if not re.search("bwrap: .*(namespace|not permitted|Permission denied)", words):
        return Cause.UNKNOWN
    if any((root / mark).exists() for mark in _CONTAINER_MARKS):
        return Cause.CONTAINER
    if _switches_to_turn_on(root):
        return Cause.NO_NAMESPACES
    if _sysctl("kernel.apparmor_restrict_unprivileged_userns", root) == "1":
        return Cause.APPARMOR
    return Cause.UNKNOWN


def command_for(cause: Cause, python: Path, root: Path = Path("/")) -> str:
    """Returns nothing if no command mends the cause."""
    match cause:
        case Cause.NO_BUBBLEWRAP if installer := _installer():
            return f"sudo {installer}"
        case Cause.NO_BUBBLEWRAP | Cause.OLD_BUBBLEWRAP:
            return _from_conda_forge(python)
        case Cause.NO_LIBRARIES:
            return _install_libraries(python)
        case Cause.CONTAINER:
            return _COMPOSE
        case Cause.APPARMOR:
            return _LOAD_PROFILE
        case Cause.NO_NAMESPACES:
            lines, file = " ".join(_switches_to_turn_on(root)), "/etc/sysctl.d/99-userns.conf"
            return f"printf '%s\\n' {lines} | sudo tee {file} && sudo sysctl -p {file}"
    return ""


def _installer() -> str:
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        family = [release["ID"], *release.get("ID_LIKE", "").split()]
        return next((_INSTALLERS[name] for name in family if name in _INSTALLERS), "")
    return ""


def _from_conda_forge(python: Path) -> str:
    """The folder of the sandbox's Python is searched for bubblewrap before PATH is."""
    folder = python.parent.parent / "bubblewrap"
    create = ["micromamba", "create", "-y", "-p", str(folder), "-c", "conda-forge", "bubblewrap"]
    link = ["ln", "-sf", str(folder / "bin/bwrap"), str(python.parent)]
    return f"{shlex.join(create)} && {shlex.join(link)}"


def _install_libraries(python: Path) -> str:
    """Names each library, since an index may hold another project under the app's name."""
    app = metadata.distribution("stopproject")
    marked = (line.partition(";") for line in app.requires or [])
    libraries = [library.strip() for library, _, marker in marked if "sandbox" in marker]
    if (app.read_text("INSTALLER") or "").strip() == "uv":
        venv = ["uv", "venv", "--python", sys.executable]
        pip = ["uv", "pip", "install", "--compile-bytecode", "--python", str(python)]
    else:
        venv, pip = [sys.executable, "-m", "venv"], [str(python), "-m", "pip", "install"]
    first = [] if python.exists() else [[*venv, str(python.parent.parent)]]
    return " && ".join(map(shlex.join, [*first, [*pip, *libraries]]))


def _switches_to_turn_on(root: Path) -> list[str]:
    switches = _NAMESPACE_SWITCHES.items()
    return [f"{name}={value}" for name, value in switches if _sysctl(name, root) == "0"]


def _sysctl(name: str, root: Path) -> str:
    with suppress(OSError):
        return root.joinpath("proc/sys", *name.split(".")).read_text().strip()
    return ""
