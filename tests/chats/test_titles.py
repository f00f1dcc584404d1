import pytest

from agents.loop.title import tidy
from agents.models import Conversation


@pytest.fixture
def titling(alice, provider):
    chat = alice.api.ok(
        "POST", "/api/conversations", json={"agentId": "assistant", "autoTitle": True}
    )
    run = alice.api.say(chat["id"], "Where should we go?")
    answer = provider.next_call().say("Rome")
    return run, answer, provider.next_call()


def test_the_model_writes_the_title_as_a_step_of_the_run(alice, provider, titling):
    run, answer, title = titling

    title.say('Title: "Travel plans."').finish()
    answer.finish()

    assert alice.api.ended(run)["usage"]["completionTokens"] == 14
    chat = Conversation.objects.get()
    assert (chat.title, len(alice.api.messages(chat.pk))) == ("Travel plans", 2)
    alice.api.say(chat.pk, "More")
    assert provider.next_call().messages[1] == ("assistant", "Rome")


def test_stop_hangs_up_on_the_title_request_too(alice, titling):
    run, answer, title = titling

    alice.api.stop(run)

    title.wait_for_hang_up()
    answer.wait_for_hang_up()
    assert Conversation.objects.get().title == "Where should we go?"


def test_a_title_that_fails_does_not_fail_the_answer(alice, titling):
    run, answer, title = titling

    title.reply(500, {})
    answer.finish()

    assert alice.api.ended(run)["state"] == "done"


@pytest.mark.parametrize("reply", ["**Plans**", "# Plans\nMore", "“Plans”", "《Plans》。"])
def test_a_title_loses_its_dressing(reply):
    assert tidy(reply) == "Plans"


def test_an_abort_while_only_the_title_is_awaited_discards_no_answer(alice, titling):
    run, answer, _ = titling
    answer.finish()
    answer.wait_for_hang_up()

    alice.api.abort()

    alice.api.ended(run)
    assert alice.api.messages(Conversation.objects.get().pk)[-1][1] == "Rome"
