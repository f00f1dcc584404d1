import pytest

from tests.support.projects import ProjectOf


@pytest.fixture
def project(alice):
    return ProjectOf(alice.api)


@pytest.fixture
def chat(project):
    """A conversation of alice's, in her project."""
    return project.new_chat()


@pytest.fixture
def ask(provider):
    """Has the model answer a message at once, and returns the provider's side of that."""

    def ask(api, chat, text="Hello", **fields):
        run = api.say(chat, text, **fields)
        (call := provider.next_call()).say("Hi").finish()
        call.run = api.ended(run)
        assert call.run["state"] == "done"
        return call

    return ask
