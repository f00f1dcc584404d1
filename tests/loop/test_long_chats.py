"""A chat or a run that outgrows its model's context window goes on."""

from datetime import timedelta
from itertools import pairwise

import pytest

from agents.llm import window
from agents.loop.summary import CUT_SHORT
from agents.models import Charge, Provider, Run, Step
from agents.runs.history import MAX_WINDOWS
from tests.support.long_chats import store_chat
from tests.support.provider import task
from tests.support.small_window import SmallWindow, is_for_summary

LARGE = [("echo", {"text": letter, "times": 19_000}) for letter in "abc"]
FOREVER = ("wait", {"seconds": 3600})
ANSWER = "word " * 240


def text_of(call):
    return "\n".join(str(text) for _, text in call.messages)


def summary_of(run):
    return Step.objects.get(run=run, is_for_summary=True)


@pytest.fixture
def small(provider, equip):
    equip("assistant", "echo", "wait")
    Provider.objects.update(context_tokens=2000)


@pytest.fixture
def full_chat(alice, small):
    """Five turns, which are a little more than the window has room for."""
    return store_chat(alice.user, 5, answer=ANSWER).pk


@pytest.fixture
def model(provider):
    return SmallWindow(provider, 2000)


@pytest.fixture
def ask(alice, full_chat):
    return lambda text="Now": alice.api.ended(alice.api.say(full_chat, text))


@pytest.mark.parametrize("known_size", [8192, None])
def test_three_large_results_fit_a_small_model(alice, chat, provider, small, known_size):
    Provider.objects.update(context_tokens=known_size)
    model = SmallWindow(
        provider, 8192, lambda call: call.say("Done").finish() if call.results else call.use(*LARGE)
    )

    run = alice.api.ended(alice.api.say(chat))

    assert (run["state"], len(model.refused)) == ("done", 0 if known_size else 1)
    assert ["characters were cut" in each for each in model.answers[-1].results] == [True] * 3
    assert "only part of 3 long" in run["steps"][-1]["note"]
    assert "only part of 3 long" in alice.site.get(f"/chats/{chat}").text
    assert [len(step["result"]) for step in run["steps"][1:4]] == [19_000] * 3


def test_wrap_up_fits_too(alice, chat, provider, small):
    Provider.objects.update(context_tokens=8192)
    run = alice.api.say(chat)
    provider.next_call().use(*LARGE, FOREVER)
    alice.api.until(run, lambda r: [s["state"] for s in r["steps"]] == [*["done"] * 4, "running"])
    model = SmallWindow(provider, 8192)

    alice.api.post(f"/api/runs/{run}/wrap-up").raise_for_status()

    assert (alice.api.ended(run)["state"], model.refused) == ("done", [])
    assert [result[0] for result in model.answers[0].results] == [*"abcT"]


def test_the_oldest_turns_become_a_summary_that_is_charged_and_is_no_answer(
    alice, full_chat, model, ask
):
    Provider.objects.update(input_price=1, output_price=1)

    run = ask()

    [asked], [answered] = model.summaries, model.answers
    assert ("What next, 0?" in text_of(asked), "tools" in asked.body) == (True, False)
    assert [f"What next, {n}?" in text_of(answered) for n in range(5)] == [
        f"What next, {n}?" not in text_of(asked) for n in range(5)
    ]
    assert "Notes 1." in answered.messages[0][1]
    assert [(step["state"], step["result"]) for step in run["steps"]] == [
        ("done", "Notes 1."),
        ("done", ""),
    ]
    assert (run["usage"]["cost"], Charge.objects.exists()) == ("0.000036", True)
    texts = [text for role, text, _ in alice.api.messages(full_chat) if role == "assistant"]
    assert texts == [*[ANSWER] * 5, "Fine"]
    with alice.api.events(run["id"]) as events:
        assert (events.last().name, events.joined()) == ("done", "Fine")
    exported = alice.api.get(f"/api/conversations/{full_chat}/export?format=markdown").text
    assert ("Fine" in exported, "Notes" in exported) == (True, False)
    assert alice.api.ok("GET", "/api/conversations?q=Notes")["conversations"] == []


def test_a_long_question_has_a_short_chat_summarised_rather_than_left_out(alice, small, model):
    alice.api.ended(alice.api.say(store_chat(alice.user, 1, answer=ANSWER).pk, "x" * 4500))

    [(_, sent)] = model.answers[0].messages
    assert ("Notes 1." in sent, sent.endswith("x" * 4500)) == (True, True)


def test_later_turns_and_versions_reuse_it_and_keep_the_prompts_prefix(alice, model, ask):
    regenerated = alice.api.act(ask()["id"], "regenerate")
    alice.api.ended(regenerated)
    ask("Then")

    first, again, later = (call.body["messages"] for call in model.answers)
    assert len(model.summaries) == 1
    assert first == again == later[:-2]


def test_the_reasoning_before_a_summary_is_no_part_of_it(model, ask):
    model.summarise = lambda call: call.say("Let me see.", "</think>", "Notes").finish()

    ask()
    ask()

    assert model.answers[0].messages[0] == model.answers[1].messages[0]
    assert "Let me see" not in text_of(model.answers[1])


def test_its_row_names_each_kind_of_token_that_it_used(alice, full_chat, model, ask):
    Provider.objects.update(wire="responses")
    model.summarise = lambda call: call.say("Notes").finish(usage=(900, 50, 600, 0, 20))

    ask()

    row = "900 tokens in, 50 out · 600 read from the cache · 20 spent on reasoning</p>"
    assert row in alice.site.get(f"/chats/{full_chat}").text


def test_a_branch_from_within_its_part_does_not_use_it(alice, full_chat, model, ask):
    ask()
    second = alice.api.ok("GET", f"/api/conversations/{full_chat}")["messages"][2]["runId"]

    alice.api.ended(alice.api.act(second, "edit", json={"text": "Otherwise"}))

    assert [text for _, text in model.answers[-1].messages] == [
        "What next, 0?",
        ANSWER,
        "Otherwise",
    ]


def test_each_summary_takes_in_the_one_before(model, ask):
    model.answer = lambda call: call.say(ANSWER).finish()
    for number in range(5):
        ask(f"More, {number}")

    assert (len(model.summaries), model.refused) == (2, [])
    assert "Notes 1." in text_of(model.summaries[1])
    assert ["Notes 1." in text_of(model.answers[-1]), "Notes 2." in text_of(model.answers[-1])] == [
        False,
        True,
    ]


def test_a_chat_of_many_windows_is_summarised_in_several_calls_back_to_a_limit(alice, small, model):
    turns = MAX_WINDOWS * 2000 * 4 // len(ANSWER) + 10
    run = alice.api.ended(alice.api.say(store_chat(alice.user, turns, answer=ANSWER).pk))

    sent = "".join(map(text_of, [*model.summaries, *model.answers]))
    assert [sent.count(f"What next, {n}?") for n in range(turns)] == [0] * 10 + [1] * (turns - 10)
    assert (run["state"], model.refused) == ("done", [])
    assert "The 10 oldest turns were left out" in run["steps"][-1]["note"]


@pytest.mark.parametrize("said", [(), ("Half a summ",)])
@pytest.mark.parametrize("verb", ["continue", "regenerate"])
def test_a_stopped_summary_is_hung_up_on_and_never_used(alice, full_chat, provider, said, verb):
    run = alice.api.say(full_chat)
    call = provider.next_call().say(*said)
    alice.api.until(run, lambda found: bool(found["usage"]["completionTokens"]) == bool(said))

    stopped = alice.api.stop(run)["run"]

    call.wait_for_hang_up()
    assert (is_for_summary(call), len(provider.calls)) == (True, 1)
    assert [step["state"] for step in stopped["steps"]] == ["stopped"]
    model = SmallWindow(provider, 2000)
    assert alice.api.ended(alice.api.act(run, verb))["state"] == "done"
    assert len(model.summaries) == 1
    assert "Half" not in text_of(model.summaries[0]) + text_of(model.answers[0])
    assert alice.api.messages(full_chat)[-1][1] == "Fine"


def test_continue_reuses_a_finished_one(alice, full_chat, provider):
    run = alice.api.say(full_chat)
    provider.next_call().say("Notes").finish()
    first = provider.next_call()
    alice.api.stop(run)

    alice.api.act(run, "continue")

    assert provider.next_call().messages == first.messages


@pytest.mark.parametrize(
    "fail",
    [
        lambda call: call.reply(400, {"error": "No"}),
        lambda call: call.say("Half a summ").drop(),
        lambda call: call.finish("length"),
        lambda call: call.use(("echo", {})),
    ],
)
def test_after_a_failed_summary_the_run_goes_on_and_the_next_tries_again(model, ask, fail):
    succeed, model.summarise = model.summarise, fail
    model.answer = lambda c: c.say("Fine").finish() if c.results else c.use(("echo", {"text": "a"}))

    run = ask()

    assert (run["state"], len(model.summaries)) == ("done", 1)
    assert model.answers[0].messages[0][1].startswith(window.TURNS_LEFT_OUT)
    assert all(words in run["steps"][-1]["note"] for words in ("not be summarised", "left out"))
    model.summarise = succeed
    ask()
    assert "What next, 0?" in text_of(model.summaries[1])
    assert not any("Half" in text_of(call) for call in (*model.summaries, *model.answers))


def test_a_summary_that_reaches_its_limit_says_so_to_people_and_to_the_model(model, ask):
    model.summarise = lambda call: call.say("Notes on the first ha").finish("length")

    run = ask()
    ask()

    assert "reached its token limit" in run["steps"][0]["note"]
    assert [f"first ha\n{CUT_SHORT}" in text_of(call) for call in model.answers] == [True, True]


def test_a_limit_stops_the_run_before_its_summary_is_sent(equip, provider, ask):
    equip("assistant", "echo", "wait", max_tokens=300)

    assert (ask()["stop"]["reason"], provider.calls) == ("budget", [])


@pytest.mark.parametrize("were_queued", [False, True])
def test_a_discarded_answer_does_not_live_on_in_a_summary(
    alice, chat, answering, provider, small, were_queued
):
    alice.api.stop(answering[0])
    model = SmallWindow(provider, 2000, lambda call: call.say(ANSWER * 3).finish())
    for _ in range(3):
        alice.api.ended(alice.api.say(chat))
    assert "Once upon" in text_of(model.summaries[0])
    if were_queued:  # Behind an answer that was then continued, and so is the younger run.
        first = Run.objects.get(pk=answering[0]).created_at
        Run.objects.exclude(pk=answering[0]).update(created_at=first - timedelta(seconds=1))

    alice.site.post(f"/runs/{answering[0]}/discard").raise_for_status()
    assert "Notes" not in alice.site.get(f"/chats/{chat}").text
    model.summaries.clear()
    alice.api.ended(alice.api.say(chat))

    assert "Tell a story" in text_of(model.summaries[0])
    assert "Once upon" not in text_of(model.summaries[0])


@pytest.mark.parametrize("known_size", [None, 3000])
def test_an_overflow_leads_to_a_summary_and_its_size_affects_no_other_call(
    alice, full_chat, provider, ask, known_size
):
    Provider.objects.update(context_tokens=known_size)
    model = SmallWindow(provider, 3000, bytes_per_token=2)

    run = ask()

    assert (run["state"], len(model.refused)) == ("done", 1)
    assert "What next, 0?" in text_of(model.summaries[0])
    assert [text for _, text, _ in alice.api.messages(full_chat)[-2:]] == ["Now", "Fine"]
    roomy = SmallWindow(provider, 10**6)
    alice.api.ended(alice.api.say(store_chat(alice.user, 5, answer=ANSWER).pk))
    assert (roomy.summaries, len(roomy.answers[0].messages)) == ([], 11)


def working(model, rounds, then=None):
    """Plays a run of this many rounds, each with a long result that names its number."""

    def answer(call):
        if (number := len(model.answers)) <= rounds:
            call.use(("echo", {"text": f"found{number}. ", "times": 130}))
        else:
            then(call) if then else call.say("Fine").finish()

    model.answer = answer


@pytest.mark.parametrize("wire", ["chat", "responses", "messages"])
def test_a_long_run_is_summarised_as_it_goes_and_the_next_turn_reuses_that(
    alice, chat, small, model, wire
):
    Provider.objects.update(wire=wire)
    working(model, 9)

    run = alice.api.ended(alice.api.say(chat, "Find things"))
    alice.api.ended(alice.api.say(chat, "Thanks"))

    assert (run["state"], len(model.summaries), model.refused) == ("done", 2, [])
    assert all("Find things" in text_of(call) for call in (*model.summaries, *model.answers))
    sent = "".join(map(text_of, [*model.summaries, model.answers[-1]]))
    assert [sent.count(f"found{n}. " * 130) for n in range(1, 10)] == [1] * 9
    prompts = [call.messages for call in model.answers]
    assert sum(after[: len(before)] != before for before, after in pairwise(prompts)) == 2


@pytest.mark.parametrize("is_nested", [False, True])
def test_continue_takes_up_a_long_run_from_its_summary(
    alice, chat, provider, small, equip, is_nested
):
    equip("writer", "echo", "wait")
    equip("assistant", "echo", "wait", delegates=["writer"] * is_nested)
    run = alice.api.say(chat)
    if is_nested:
        provider.next_call().use(task("writer", "Find things"))
    first, model = provider.next_call(), SmallWindow(provider, 2000)
    working(model, 5, then=lambda call: None)
    first.use(("echo", {"text": "a"}))
    alice.api.until(run, lambda _: len(model.answers) == 6)
    alice.api.stop(run)
    model.answer = lambda call: call.say("Fine").finish()

    assert alice.api.ended(alice.api.act(run, "continue"))["state"] == "done"

    assert (len(model.summaries), bool(summary_of(run).parent_id)) == (1, is_nested)
    assert model.answers[6].messages == model.answers[5].messages
    assert not is_nested or model.answers[7].results == ["Fine"]


def test_a_client_of_v1_is_sent_no_summary(alice, small, model):
    working(model, 6)
    body = {"model": "assistant", "messages": [{"role": "user", "content": "Go"}], "stop": "."}

    reply = alice.api.ok("POST", "/v1/chat/completions", json=body | {"max_tokens": 5})

    assert reply["choices"][0]["message"]["content"] == "Fine"
    assert not model.summaries


def test_an_imported_chat_keeps_its_summary(alice, full_chat, model, ask):
    ask()
    exported = alice.api.get("/api/export").content
    alice.api.delete(f"/api/conversations/{full_chat}")
    [copy] = alice.api.ok("POST", "/api/import/upload", content=exported)["conversationIds"]

    run = alice.api.ended(alice.api.say(copy))

    assert (len(model.summaries), run["steps"][0]["isForSummary"]) == (1, False)
    assert model.answers[1].messages[0] == model.answers[0].messages[0]
