import platform
import subprocess
from pathlib import Path

import pytest

from agents.sandbox.remedies import EXPLANATIONS, Cause, cause_of_refusal, command_for

PYTHON = Path("/opt/my libraries/bin/python")
NO_MAP = "bwrap: setting up uid map: Permission denied"
NO_NAMESPACE = "bwrap: No permissions to create new namespace"
APPARMOR = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
MOST = "proc/sys/user/max_user_namespaces"
CLONE = "proc/sys/kernel/unprivileged_userns_clone"


@pytest.mark.parametrize(
    ("words", "files", "cause", "in_command"),
    [
        (NO_MAP, {APPARMOR: 1, MOST: 9}, Cause.APPARMOR, "apparmor_parser"),
        (NO_NAMESPACE, {MOST: 0, CLONE: 1}, Cause.NO_NAMESPACES, "namespaces=15000 | sudo"),
        (NO_NAMESPACE, {MOST: 9, CLONE: 0}, Cause.NO_NAMESPACES, "' kernel.unprivileged_userns"),
        (NO_NAMESPACE, {".dockerenv": "", APPARMOR: 1}, Cause.CONTAINER, "compose.sandbox.yaml"),
        ("bwrap: Unknown option --size", {}, Cause.OLD_BUBBLEWRAP, "conda-forge"),
        (NO_MAP, {APPARMOR: 0}, Cause.UNKNOWN, ""),
        ("sh: python: Permission denied", {APPARMOR: 1}, Cause.UNKNOWN, ""),
    ],
)
def test_a_refusal_is_traced_to_its_cause(tmp_path, words, files, cause, in_command):
    for name, value in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")

    command = command_for(cause, PYTHON, tmp_path)

    assert cause_of_refusal(words, tmp_path) == cause
    assert in_command in command if in_command else not command
    subprocess.run(["sh", "-n", "-c", command], check=True)  # This only parses it.


@pytest.mark.parametrize(
    ("release", "start"),
    [
        ({"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}, "sudo apt-get install bubblewrap"),
        ({"ID": "rocky", "ID_LIKE": "rhel centos fedora"}, "sudo dnf install bubblewrap"),
        ({"ID": "arch"}, "sudo pacman -S bubblewrap"),
        ({"ID": "other"}, "micromamba create -y -p '/opt/my libraries/bubblewrap'"),
    ],
)
def test_bubblewrap_comes_from_the_distribution(monkeypatch, release, start):
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)

    assert command_for(Cause.NO_BUBBLEWRAP, PYTHON).startswith(start)


def test_every_cause_is_explained():
    assert EXPLANATIONS.keys() == set(Cause)
