import pytest


@pytest.fixture
def make(alice):
    """Has alice make an agent, and returns its id."""

    def make(name="Poet", **settings):
        return alice.api.ok("POST", "/api/my/agents", json={"name": name, **settings})["id"]

    return make


@pytest.fixture
def team(alice):
    """A group with alice in it."""
    return alice.user.groups.create(name="Team")
