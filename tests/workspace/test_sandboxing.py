"""How a worker comes to have a sandbox, and what staff are told until it does."""

import fcntl
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from agents.sandbox import running
from agents.sandbox.bubblewrap import SandboxError
from agents.sandbox.remedies import Cause
from agents.workspace import sandboxing
from tests.support.sandbox import skip_without_bubblewrap
from tests.support.services import ROOT


@pytest.fixture(autouse=True)
def checkout(tmp_path, settings, monkeypatch):
    """A checkout in which nothing has been fetched, and a worker that has not looked yet."""
    skip_without_bubblewrap()
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "uv.lock").write_text("first")
    (tmp_path / ".tools").mkdir()
    settings.SANDBOX, settings.ASSETS_DIR = "on", tmp_path
    settings.FETCHED_SANDBOX = tmp_path / ".tools/sandbox"
    for name, value in {"_found": None, "_retry_at": 0, "RETRY_SECONDS": 0}.items():
        monkeypatch.setattr(sandboxing, name, value)
    return tmp_path


def write_program(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def fetch(checkout, uv):
    write_program(checkout / "scripts/uv", uv)
    return subprocess.run([checkout / "scripts/sandbox", "--log"]).returncode


async def cause():
    await sandboxing.check()
    assert (sandboxing.runtime() is None) != (sandboxing.notice() is None)
    return sandboxing.notice() and sandboxing.notice().cause


async def test_it_is_offered_once_a_fetch_has_ended_well_and_never_before(checkout, caplog):
    install = f'ln -sfn {sys.prefix} "$UV_PROJECT_ENVIRONMENT"'
    with (checkout / ".tools/sandbox.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert await cause() == Cause.FETCHING

    assert fetch(checkout, "echo There is no network; exit 2") == 2
    assert await cause() == Cause.NO_LIBRARIES
    assert sandboxing.notice().command == str(checkout / "scripts/sandbox")
    assert f"To mend it, run: {checkout}/scripts/sandbox" in caplog.messages[-1]
    assert "sandbox.log" in sandboxing.notice().detail
    assert (checkout / ".tools/sandbox.log").read_text() == "There is no network\n"

    assert fetch(checkout, f"{install}; kill -9 $$") == 137
    assert await cause() == Cause.NO_LIBRARIES

    assert fetch(checkout, install) == 0
    assert await cause() is None
    assert sandboxing.runtime().python == checkout / ".tools/sandbox/bin/python"

    assert fetch(checkout, "exit 3") == 0, "Nothing is fetched again until uv.lock changes"
    (checkout / "uv.lock").write_text("second")
    assert fetch(checkout, "exit 3") == 3
    assert await cause() == Cause.NO_LIBRARIES


async def test_a_python_without_the_libraries_is_named_with_what_installs_them(settings, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    settings.SANDBOX = str(tmp_path / "bare/bin/python")

    assert await cause() == Cause.NO_LIBRARIES
    assert "has no pandas, matplotlib" in sandboxing.notice().detail
    assert {settings.SANDBOX, "pandas>=3"} < set(shlex.split(sandboxing.notice().command))


async def test_none_is_offered_while_bubblewrap_is_missing_or_fails(checkout, monkeypatch, caplog):
    path = os.environ["PATH"]
    monkeypatch.setenv("PATH", str(checkout))
    assert await cause() == await cause() == Cause.NO_BUBBLEWRAP
    assert len(caplog.messages) == 1

    write_program(checkout / "bwrap", "echo 'bwrap: Unknown option --size' >&2; exit 1")
    assert await cause() == Cause.OLD_BUBBLEWRAP
    assert sandboxing.notice().detail == "bwrap: Unknown option --size"

    monkeypatch.setenv("PATH", path)
    assert await cause() is None


async def test_one_that_stops_starting_is_withdrawn_and_staff_are_told(checkout, monkeypatch):
    write_program(checkout / "bwrap", f'exec {shutil.which("bwrap")} "$@"')
    monkeypatch.setenv("PATH", str(checkout))
    assert await cause() is None
    write_program(checkout / "bwrap", "echo 'bwrap: Not today' >&2; exit 1")
    (folder := checkout / "folder").mkdir()

    with pytest.raises(SandboxError), sandboxing.noting_failure():
        await running.run(sandboxing.runtime(), "shell", "touch ran", folder, print)

    assert (await cause(), sandboxing.notice().detail) == (Cause.UNKNOWN, "bwrap: Not today")
    assert list(folder.iterdir()) == []


async def test_it_can_be_turned_off(settings):
    settings.SANDBOX = "off"

    assert await cause() == Cause.TURNED_OFF
