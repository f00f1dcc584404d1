import pytest

from tests.support.toolbox import make_box


@pytest.fixture
def box(assistant):
    return make_box()


@pytest.fixture
def offered(provider):
    """Returns the tools that a message is answered with, and keeps the note on what it lacks."""

    def offered(person, chat):
        run = person.api.say(chat)
        call = provider.next_call()
        call.say("Done").finish()
        offered.note = person.api.ended(run)["steps"][0]["note"]
        return call.tool_names

    return offered


@pytest.fixture
def asked(provider):
    """Has the model call each tool, and returns those that waited for approval."""

    def asked(person, chat, *names):
        run = person.api.say(chat)
        arguments = {"wait": {"seconds": 0}, "echo": {"text": "a"}}
        provider.next_call().use(*((name, arguments.get(name, {})) for name in names))

        def calls(run):
            return [step for step in run["steps"] if step["kind"] == "tool"]

        def is_settled(run):
            return calls(run) and {s["state"] for s in calls(run)} <= {"done", "awaiting_approval"}

        waiting = [s for s in calls(person.api.until(run, is_settled)) if s["state"] != "done"]
        for step in waiting:
            person.api.ok("POST", f"/api/runs/{run}/steps/{step['id']}/deny")
        provider.next_call().say("Done").finish()
        person.api.ended(run)
        return [step["name"] for step in waiting]

    return asked
