import pytest

from agents.models import OpenTool


@pytest.fixture(autouse=True)
def opened(assistant):
    for name in ("wait", "search_knowledge"):
        OpenTool.objects.get_or_create(name=name)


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
