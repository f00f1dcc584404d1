"""Sends, stops, endings and failures in any order, against a real server."""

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

from tests.support.provider import task


class Conversation(RuleBasedStateMachine):
    def __init__(self, api, provider):
        super().__init__()
        self.api, self.provider = api, provider
        self.chat = api.new_conversation()
        self.run = self.call = None
        self.depth = 0
        self.questions, self.endings = [], {}
        self.calls_expected = len(provider.calls)

    def expect_call(self):
        self.call = self.provider.next_call()
        self.calls_expected += 1

    def expect_ending(self, state):
        assert self.api.ended(self.run)["state"] == state
        if self.call:
            self.call.wait_for_hang_up()
        self.endings[self.run] = state
        self.run, self.call, self.depth = None, None, 0

    @rule()
    def send(self):
        text = f"Question {len(self.questions)}"
        response = self.api.post(f"/api/conversations/{self.chat}/messages", json={"text": text})
        assert response.status_code == (409 if self.run else 202)
        if not self.run:
            self.run = response.json()["runId"]
            self.questions.append(text)
            self.expect_call()
            assert [text for role, text in self.call.messages if role == "user"] == self.questions

    @precondition(lambda self: self.call)
    @rule(text=st.sampled_from(["Words", " ", "\n"]))
    def write(self, text):
        self.call.say(text)

    @precondition(lambda self: self.call)
    @rule(call=st.sampled_from([("echo", {"text": "a"}), ("echo", '{"te'), ("explode", {})]))
    def use_a_quick_tool(self, call):
        self.call.use(call)
        self.expect_call()

    @precondition(lambda self: self.call)
    @rule()
    def use_an_endless_tool(self):
        self.call.use(("echo", {"text": "a"}), ("wait", {"seconds": 3600}))
        self.call = None

    @precondition(lambda self: self.call and self.depth < 3)
    @rule()
    def delegate(self):
        self.call.use(task("assistant", "Part of it"))
        self.depth += 1
        self.expect_call()

    @precondition(lambda self: self.call)
    @rule(state=st.sampled_from(["done", "failed"]))
    def finish_or_fail(self, state):
        self.call.say("End")
        self.call.finish() if state == "done" else self.call.begin_using(0, "echo", '{"t').drop()
        if self.depth:
            self.depth -= 1
            self.expect_call()
        else:
            self.expect_ending(state)

    @rule(partial=st.sampled_from(["keep", "discard"]))
    def stop(self, partial):
        assert self.api.abort(json={"partial": partial})["aborted"] is bool(self.run)
        if self.run:
            self.expect_ending("stopped")

    @invariant()
    def the_status_tells_the_truth_and_no_call_was_made_unasked(self):
        assert (self.api.statuses()["assistant"] == "idle") is (self.run is None)
        assert len(self.provider.calls) == self.calls_expected

    def teardown(self):
        self.api.abort()
        assert {run: self.api.run(run)["state"] for run in self.endings} == self.endings
        assert "streaming" not in [state for *_, state in self.api.messages(self.chat)]


@pytest.mark.timeout(600)
@pytest.mark.slow
def test_any_order_leaves_a_conversation_that_the_strictest_provider_accepts(
    alice, provider, equip
):
    equip("assistant", "echo", "explode", "wait", delegates=["assistant"], max_rounds=100)

    run_state_machine_as_test(
        lambda: Conversation(alice.api, provider),
        settings=settings(max_examples=20, stateful_step_count=25),
    )
