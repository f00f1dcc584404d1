"""The real sandbox, with the libraries of the tests' own Python."""

import asyncio
import shutil

import pytest

from agents.workspace import sandboxing


def wait_for_sandbox(server):
    """Returns the server once it offers run_code."""
    skip_without_bubblewrap()
    said = server.wait_for_log("the sandbox is ready|run_code is not offered.*")[0]
    assert said == "the sandbox is ready"
    return server


def skip_without_bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("needs bubblewrap, which scripts/test installs")


@pytest.fixture
def sandbox_server(server):
    """The shared server, once it offers run_code."""
    return wait_for_sandbox(server)


@pytest.fixture(scope="session")
def runtime():
    """The runtime that a server would have. `sandboxing.runtime()` returns it from then on."""
    skip_without_bubblewrap()
    asyncio.run(sandboxing.check())
    assert sandboxing.notice() is None
    return sandboxing.runtime()
