"""The same chat on each wire, against stand-ins that refuse what the SDKs' types do."""

import io
from itertools import permutations

import pytest
from PIL import Image

from agents.llm.dialect import GO_ON
from agents.llm.endpoint import Endpoint
from agents.llm.wires import request_for
from agents.models import Agent, Conversation, Provider, Step
from agents.tools.definition import function_json
from tests.loop.wires.conftest import ECHO, NEW_WIRES, WIRES, refuse, think_and_echo
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow


def test_a_round_of_tools_is_the_same_on_each_wire(wire, turn, alice, chat):
    last = turn()

    assert (last.wire, last.tool_names, last.results) == (wire, ["echo", "wait"], ["a", "a"])
    assert last.history[0]["content"].startswith("Be brief.")
    assert ("assistant", "Let me see.") in last.messages
    assert alice.api.messages(chat)[-1] == ("assistant", "Done", "complete")
    calls = Step.objects.filter(kind="model")
    assert [(c.finish_reason, c.tokens, c.usage_is_reported) for c in calls] == [
        ("tool_calls", 18, True),
        ("stop", 18, True),
    ]
    assert calls[0].message.reasoning == "Hm"


@pytest.mark.parametrize(
    ("preset", "path"), [("openai", "responses"), ("azure", "responses"), ("anthropic", "messages")]
)
def test_the_wire_is_the_presets(turn, preset, path):
    Provider.objects.update(preset=preset)

    assert turn().path == f"/v1/{path}"


@NEW_WIRES
def test_reasoning_goes_back_to_its_own_model_alone(wire, turn):
    assert turn().sent_reasoning == ["Hm"]
    assert turn().sent_reasoning == ["Hm", "Hm"]

    Provider.objects.update(model="another")

    assert turn().sent_reasoning == ["Hm"]


@NEW_WIRES
def test_reasoning_goes_back_in_the_place_where_it_was(wire, turn):
    def play(call):
        if call.results:
            return call.say("Done").finish()
        call.think("1").say("First.").think("2").begin_using(0, *ECHO).think("3").say("Second.")
        call.begin_using(1, *ECHO).finish("tool_calls")

    body = turn(play).body

    if wire == "messages":
        parts = [b.get("thinking") or b.get("text") for b in body["messages"][1]["content"]]
    else:
        items = body["input"][1:8]
        parts = [(i.get("summary") or i.get("content") or [{}])[0].get("text") for i in items]
        assert items[1]["phase"] == "commentary"
    assert parts == ["1", "First.", "2", None, "3", "Second.", None]


@NEW_WIRES
def test_reasoning_that_nothing_followed_does_not_go_back(wire, turn):
    def play(call):
        if call.results:
            return call.say("Done").finish()
        call.think("1").begin_using(0, *ECHO).think("2").finish("length")

    assert turn(play).sent_reasoning == ["1"]


@pytest.mark.parametrize(
    ("wire", "words"),
    [
        ("messages", "Invalid `signature` in `thinking` block. It is bound to another chat."),
        ("messages", "When thinking is disabled, an `assistant` message cannot contain `thinking`"),
        ("responses", "invalid_encrypted_content"),
        ("responses", "Item with id 'fc_1' not found. Items are not persisted when `store` is off"),
    ],
    indirect=["wire"],
)
def test_reasoning_that_was_refused_once_is_never_sent_again(wire, words, turn, provider):
    def play(call):
        if "Hm" in call.sent_reasoning:
            return refuse(call, words)
        call.say("Done").finish() if call.results else call.think("So").use(ECHO)

    turn()
    provider.calls.clear()
    turn(play)
    turn(play)

    sent = [call.sent_reasoning for call in provider.calls]
    assert sent == [["Hm"], [], ["So"], ["So"], ["So", "So"]]


@pytest.mark.parametrize("word", ["anyOf", "oneOf", "allOf"])
def test_a_tool_whose_arguments_are_a_choice_is_offered_with_them_all(word):
    text = {"type": "string"}
    forms = [{"properties": {"url": text}, "required": ["url"]}, {"required": ["path"]}, True]
    named = {"$defs": {"ById": {"properties": {"id": text}}}}
    schema = {"properties": {"path": text}, word: [*forms, {"$ref": "#/$defs/ById"}], **named}
    options = {"model": "any", "tools": [function_json("open", "Opens.", schema)]}

    for wire in WIRES:
        body = request_for(Endpoint("", wire=wire), [{"role": "user", "content": "Hi"}], options)

        [tool] = body["tools"]
        sent = tool.get("input_schema") or tool.get("function", tool)["parameters"]
        assert sent == {
            "type": "object",
            "properties": {"path": text, "url": text, "id": text},
            **named,
        }


@NEW_WIRES
@pytest.mark.parametrize("outline", [7, [7, {"kind": "text"}, {"kind": "reasoning", "kept": {}}]])
def test_an_imported_replay_that_makes_no_sense_is_passed_over(wire, turn, outline):
    turn()
    step = Step.objects.filter(kind="model").first()
    Step.objects.filter(pk=step.pk).update(replay=step.replay | {"outline": outline})

    assert turn().messages[1] == ("assistant", "Let me see.")


@NEW_WIRES
def test_each_prompt_begins_with_the_last_and_asks_to_be_cached(wire, turn, provider, chat):
    turn()
    last = turn().body

    prompts = [call.body.get("input") or call.body["messages"] for call in provider.calls]
    assert all(prompt == prompts[-1][: len(prompt)] for prompt in prompts)
    if wire == "messages":
        assert last["cache_control"] == last["system"][0]["cache_control"] == {"type": "ephemeral"}
    else:
        assert (last["prompt_cache_key"], last["store"]) == (chat, False)


@pytest.mark.parametrize(("model", "asks"), [("anthropic/claude", True), ("openai/gpt", False)])
def test_openrouter_is_asked_to_cache_claudes_prompts(turn, model, asks):
    Provider.objects.update(preset="openrouter", model=model)

    assert ("cache_control" in turn().body) is asks


@NEW_WIRES
def test_cached_and_reasoning_tokens_are_counted(wire, turn):
    anthropics = {"input_tokens": 10, "output_tokens": 50, "cache_read_input_tokens": 60}
    anthropics |= {"cache_creation_input_tokens": 30}
    anthropics |= {"output_tokens_details": {"thinking_tokens": 40}}
    usage = anthropics if wire == "messages" else (100, 50, 60, 30, 40)

    turn(lambda call: call.say("Hi").finish(usage=usage))

    names = ["prompt", "completion", "cached", "cache_write", "reasoning"]
    assert Step.objects.values_list(*(f"{n}_tokens" for n in names)).get() == (100, 50, 60, 30, 40)


@pytest.mark.parametrize("wire", ["messages"], indirect=True)
def test_a_stopped_call_is_counted_by_the_prompt_that_anthropic_reported(
    wire, alice, chat, provider
):
    run, call = alice.api.say(chat), provider.next_call()
    call.prompt_usage |= {"cache_read_input_tokens": 5000}
    call.say("Once")
    alice.api.received(run, "Once")

    alice.api.stop(run)

    step = Step.objects.get()
    assert (step.prompt_tokens, step.cached_tokens, step.usage_is_reported) == (5011, 5000, False)


PHASES = {
    "before the head": lambda call: call,
    "before a token": lambda call: call.begin(),
    "thinking": lambda call: call.think("Half a thou"),
    "after thinking": lambda call: call.think("Hm").say(" "),
    "writing": lambda call: call.think("Hm").say("Once"),
    "in a tool call": lambda call: call.think("Hm").say("Once").begin_using(0, "echo", '{"text'),
}


def test_a_stop_in_any_phase_hangs_up_and_every_wire_takes_the_chat_on(wire, alice, chat, provider):
    for name, play in PHASES.items():
        Provider.objects.update(wire=wire)
        run = alice.api.say(chat)
        call = play(provider.next_call())
        if name in {"writing", "in a tool call"}:
            alice.api.received(run, "Once")
        elif "thinking" in name:
            with alice.api.events(run) as events:
                next(event for event in events if event.name == "thinking")

        assert alice.api.stop(run)["run"]["state"] == "stopped", name
        call.wait_for_hang_up()

    assert not Step.objects.filter(kind="tool")
    run = alice.api.say(chat)
    provider.next_call().use(("wait", {"seconds": 3600}))
    eventually(Step.objects.filter(name="wait", state="running").exists)
    alice.api.stop(run)
    for following in WIRES:
        Provider.objects.update(wire=following)
        run = alice.api.say(chat)
        call = provider.next_call()
        call.say("Fine").finish()
        assert (call.wire, alice.api.ended(run)["state"]) == (following, "done")
        assert "Hm" not in str(call.body)


@pytest.mark.parametrize(("wire", "following"), [*permutations(WIRES, 2)], indirect=["wire"])
def test_a_turn_that_was_stopped_after_its_tools_is_finished_on_another_wire(
    wire, following, alice, chat, provider
):
    run = alice.api.say(chat)
    provider.next_call().think("Secret").use(ECHO)
    provider.next_call().think("Secret").use(ECHO)
    provider.next_call().think("Secret, and unsigned")
    alice.api.stop(run)
    Provider.objects.update(wire=following)

    continued = alice.api.act(run, "continue")
    call = provider.next_call()
    call.say("Done").finish()

    assert (call.wire, len(call.results)) == (following, 2)
    assert "Secret" not in str(call.body)
    assert alice.api.ended(continued)["state"] == "done"


@NEW_WIRES
def test_a_stopped_answer_is_continued_without_a_prefill(wire, answering, alice, chat, provider):
    alice.api.stop(answering[0])

    continued = alice.api.act(answering[0], "continue")
    call = provider.next_call()
    call.say("Once upon", " a time").finish()

    assert call.messages[-2:] == [("assistant", "Once upon"), ("user", GO_ON)]
    alice.api.ended(continued)
    assert "".join(m[1] for m in alice.api.messages(chat)[1:]) == "Once upon a time"


@NEW_WIRES
def test_the_last_round_may_call_no_tool(wire, turn):
    Agent.objects.update(max_rounds=2)

    assert turn().body["tool_choice"] in ("none", {"type": "none"})


@NEW_WIRES
def test_an_agent_may_lose_its_tools_in_mid_turn(wire, turn):
    def play(call):
        Agent.objects.update(tools=[])
        think_and_echo(call)

    assert len(turn(play).results) == 2


@NEW_WIRES
def test_an_answer_that_reaches_its_limit_says_so(wire, turn):
    Agent.objects.update(max_output_tokens=20)

    body = turn(lambda call: call.say("Once").finish("length")).body

    assert body.get("max_output_tokens", body.get("max_tokens")) == 20
    assert turn.run["truncated"]


@NEW_WIRES
def test_an_image_is_sent(wire, alice, chat, provider):
    Provider.objects.update(can_see_images=True)
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "PNG")
    files = {"file": ("dot.png", file.getvalue())}
    attached = alice.api.ok("POST", "/api/attachments/upload", files=files)

    alice.api.say(chat, "Look", attachments=[attached["id"]])

    call = provider.next_call()
    call.say("Black").finish()
    if wire == "messages":
        [source] = [block["source"] for block in call.blocks("image")]
        assert (source["media_type"], source["data"][:5]) == ("image/png", "iVBOR")
    else:
        assert call.body["input"][0]["content"][1]["image_url"].startswith("data:image/png;base64")


@NEW_WIRES
def test_a_title_is_written(wire, alice, provider):
    def play(call):
        call.say("Hello" if call.tool_names else "A greeting").finish()

    provider.answer_with(play)
    chat = alice.api.ok(
        "POST", "/api/conversations", json={"agentId": "assistant", "autoTitle": True}
    )["id"]

    alice.api.ended(alice.api.say(chat))

    assert Conversation.objects.get().title == "A greeting"
