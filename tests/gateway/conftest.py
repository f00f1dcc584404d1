import pytest

from tests.gateway.program import Program, tool


@pytest.fixture
def program(alice, provider):
    return Program(alice.api, provider)


@pytest.fixture
def coder(alice, provider):
    """A program with tools of its own."""
    return Program(alice.api, provider, tools=[tool("read"), tool("shell")])
