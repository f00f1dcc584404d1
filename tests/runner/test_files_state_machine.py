"""Calls, stops, undos and versions in any order leave exactly the expected files."""

from dataclasses import dataclass, field

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.workspace import workspace_of

paths = st.sampled_from(["a", "b", "in/c"])
texts = st.sampled_from(["", "one", "two\r\n"])
# Each leaves half of its work done: the first until a stop, the second for good.
ENDLESS = "echo half > a; rm -f b; echo begun; sleep 600"
FAILING = "echo half > a; rm -f b; exit 1"


def is_waiting(run):
    return any(step["state"] == "running" for step in run["steps"][-1:])


@dataclass
class Run:
    id: str
    found: dict
    left: dict
    state: str = "running"
    is_undone: bool = False

    @property
    def changed(self):
        return {p for p in {*self.found, *self.left} if self.found.get(p) != self.left.get(p)}


@dataclass(eq=False)
class Turn:
    before: "Turn | None"
    runs: list = field(default_factory=list)
    # The turn that followed it when it was last on show.
    after: "Turn | None" = None


class Chat(RuleBasedStateMachine):
    def __init__(self, api, provider):
        super().__init__()
        self.api, self.provider = api, provider
        self.chat = api.new_conversation()
        self.turns, self.thread, self.call = [], [], None

    @property
    def runs(self):
        return [run for turn in self.thread for run in turn.runs]

    @property
    def files(self):
        files = {}
        for run in (run for run in self.runs if not run.is_undone):
            files |= {path: run.left.get(path) for path in run.changed}
        return {path: data for path, data in files.items() if data is not None}

    def is_at_rest(self):
        return self.thread and not self.call

    def begin(self, run_id):
        self.thread[-1].runs.append(Run(run_id, self.files, self.files))
        # A continuation may repeat the endless call.
        last = self.api.until(run_id, is_waiting)["steps"][-1]
        if last["kind"] == "tool":
            self.api.ok("POST", f"/api/runs/{run_id}/steps/{last['id']}/skip")
        self.call = self.provider.next_call()

    def begin_turn(self, run_id, place):
        turn = Turn(self.thread[place - 1] if place else None)
        self.turns.append(turn)
        self.show(turn)
        self.begin(run_id)

    def show(self, turn):
        self.thread = [turn]
        while before := self.thread[0].before:
            before.after = self.thread[0]
            self.thread.insert(0, before)
        while after := self.thread[-1].after:
            self.thread.append(after)

    def use(self, name, **arguments):
        self.call.use((name, arguments))
        self.call = self.provider.next_call()

    def end(self, state):
        run, self.call = self.runs[-1], None
        ended = self.api.ended(run.id)
        run.state = ended["state"]
        assert (run.state, ended["isUndone"]) == (state, run.is_undone)
        assert {change["path"] for change in ended["changes"]} == run.changed

    @precondition(lambda self: not self.call)
    @rule(path=paths, text=texts)
    def ask(self, path, text):
        self.begin_turn(self.api.say(self.chat), len(self.thread))
        self.write(path, text)

    @precondition(lambda self: self.call)
    @rule(path=paths, text=texts)
    def write(self, path, text):
        self.use("write_file", path=path, text=text)
        self.runs[-1].left[path] = text.encode()

    @precondition(lambda self: self.call and self.files)
    @rule(data=st.data(), to=paths)
    def move_and_append(self, data, to):
        path = data.draw(st.sampled_from(sorted(self.files)))
        code = f"mkdir -p in; mv {path} moving; printf + >> moving; mv moving {to}"
        self.use("run_code", language="shell", code=code)
        left = self.runs[-1].left
        left[to] = left.pop(path) + b"+"

    @precondition(lambda self: self.call)
    @rule()
    def finish_after_a_call_that_fails(self):
        self.use("run_code", language="shell", code=FAILING)
        self.call.say("Done").finish()
        self.end("done")

    @precondition(lambda self: self.call)
    @rule(partial=st.sampled_from(["keep", "keep", "discard"]))
    def stop_in_a_call(self, partial):
        run = self.runs[-1]
        self.call.use(("run_code", {"language": "shell", "code": ENDLESS}))
        self.api.until(run.id, lambda now: "begun" in now["steps"][-1]["output"])
        self.api.stop(run.id, json={"partial": partial})
        run.is_undone = partial == "discard" and bool(run.changed)
        self.end("stopped")

    @precondition(is_at_rest)
    @rule(data=st.data())
    def undo_or_redo(self, data):
        place = data.draw(st.integers(0, len(self.runs) - 1))
        run, later = self.runs[place], self.runs[place + 1 :]
        is_free = not any(run.changed & each.changed for each in later if not each.is_undone)
        if run.is_undone:
            is_free &= all(self.files.get(path) == run.found.get(path) for path in run.changed)
        reply = self.api.post(f"/api/runs/{run.id}/{'redo' if run.is_undone else 'undo'}")
        assert reply.status_code == (200 if is_free else 409)
        run.is_undone ^= is_free

    @precondition(is_at_rest)
    @rule(data=st.data(), verb=st.sampled_from(["edit", "regenerate"]))
    def make_a_version(self, data, verb):
        place = data.draw(st.integers(0, len(self.thread) - 1))
        body = {"text": "Otherwise"} if verb == "edit" else {}
        self.begin_turn(self.api.act(self.thread[place].runs[-1].id, verb, json=body), place)

    @precondition(lambda self: self.is_at_rest() and len(self.turns) > len(self.thread))
    @rule(data=st.data())
    def switch_versions(self, data):
        hidden = [turn for turn in self.turns if turn not in self.thread]
        turn = hidden[data.draw(st.integers(0, len(hidden) - 1))]
        self.api.ok("POST", f"/api/runs/{turn.runs[-1].id}/select")
        self.show(turn)

    @precondition(lambda self: self.is_at_rest() and self.runs[-1].state == "stopped")
    @rule()
    def go_on(self):
        self.begin(self.api.act(self.runs[-1].id, "continue"))

    @invariant()
    def the_workspace_is_as_expected(self):
        assert workspace_of(self.api, self.chat) == self.files

    def teardown(self):
        self.api.abort()


@pytest.mark.timeout(600)
@pytest.mark.slow
def test_any_mix_of_calls_stops_undos_and_versions_leaves_the_expected_files(
    sandbox_server, alice, provider, equip
):
    equip("assistant", "run_code", "write_file", max_rounds=100)

    run_state_machine_as_test(
        lambda: Chat(alice.api, provider),
        settings=settings(max_examples=6, stateful_step_count=25, phases=["generate"]),
    )
