"""A stored thread, as a client that names an earlier run is given it."""

import pytest

from agents.errors import Refusal
from agents.gateway.thread import thread_of
from agents.models import Token
from tests.gateway.program import PIXEL, said, saying, using, with_image


def outline(run):
    messages = thread_of(run.token, run.pk)
    return [(each["content"], *each.get("images", ())) for each in messages]


def test_each_run_has_its_own_instructions_images_and_results(coder):
    coder.system = first_system = "Take care. " * 500
    coder.history = [with_image("Old"), said("assistant", "Seen"), with_image("Look")]
    coder.step(using(("read", {})))
    coder.add_results("One")
    coder.step(saying("First"))
    first = coder.run
    coder.history[-2:] = [coder.history[-2] | {"content": "Two"}]
    coder.system += "And hurry."
    coder.step(saying("Second"))
    coder.history += [said("user", "Elsewhere"), said("assistant", "Answered there")]
    coder.ask("Back", saying("Third"))

    past = [("Old", PIXEL), ("Seen",), ("Look", PIXEL), (None,)]
    assert outline(first) == [(first_system,), *past, ("One",), ("First",)]
    rest = ["Two", "Second", "Elsewhere", "Answered there", "Back", "Third"]
    assert outline(coder.run) == [(coder.system,), *past, *((text,) for text in rest)]


def test_a_thread_is_only_for_the_token_that_made_it(program, alice):
    program.ask("Hi", saying("Hello"))
    other = Token.objects.with_secret(Token.objects.issue(alice.user))

    with pytest.raises(Refusal, match="no response"):
        thread_of(other, program.run.pk)


def test_a_named_response_is_continued_although_another_said_the_same(alice, provider):
    provider.answer_with(saying("Same"))

    def respond(**body):
        return alice.api.post("/v1/responses", json={"model": "assistant", **body})

    first, _ = [respond(input="Hi", instructions=text) for text in ("Be kind.", "Be curt.")]
    third = respond(input="More", previous_response_id=first.json()["id"])

    assert provider.calls[-1].history == [
        *(said("user", "Hi"), said("assistant", "Same"), said("user", "More"))
    ]
    runs = [alice.api.run(each.headers["X-Request-Id"]) for each in (first, third)]
    assert runs[0]["conversationId"] == runs[1]["conversationId"]
