import pytest

from agents.loop.results import MAX_RESULT_LENGTH
from agents.loop.tool_calls import MAX_CALLS_AT_ONCE
from agents.models import Provider


def test_model_then_tools_then_model_again(alice, chat, provider, equip):
    equip("assistant", "echo", "wait", "web_search", temperature=0.5, max_output_tokens=99)
    with alice.api.say_streamed(chat, "Go") as events:
        first = provider.next_call()
        first.say("Looking. ").use(("echo", {"text": "a", "times": 2}), ("wait", {"seconds": 0}))
        second = provider.next_call()
        second.say("Found.").finish()
        run = events.last().data

    assert first.tool_names == ["echo", "wait"]  # web_search has not been set up.
    assert (first.body["temperature"], first.body["max_tokens"]) == (0.5, 99)
    assert (second.results, events.joined()) == (["aa", "Waited 0 s."], "Looking. Found.")
    assert {e.data["name"]: e.data["state"] for e in events.seen if e.name == "tool"} == {
        "echo": "done",
        "wait": "done",
    }
    assert [step["kind"] for step in run["steps"]] == ["model", "tool", "tool", "model"]
    assert (run["usage"]["promptTokens"], run["receipt"]) == (22, None)
    assert alice.api.messages(chat)[1:] == [
        ("assistant", "Looking. ", "complete"),
        ("tool", "aa", "complete"),
        ("tool", "Waited 0 s.", "complete"),
        ("assistant", "Found.", "complete"),
    ]
    alice.api.say(chat, "More")
    assert provider.next_call().body["messages"][:-2] == second.body["messages"]
    with alice.api.events(run["id"]) as replay:
        assert [event.name for event in replay] == ["run", "delta", "tool", "tool", "delta", "done"]


def test_tools_run_side_by_side_and_the_agent_is_processing(alice, chat, provider, witness, equip):
    equip("assistant", "swallow")
    alice.api.say(chat)

    provider.next_call().use(*[("swallow", {"port": witness.port})] * 3)

    assert len([witness.next_call() for _ in range(3)]) == 3
    assert alice.api.statuses() == {"assistant": "processing"}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (("teleport", {}), "Unknown tool 'teleport'. The tools that you have: echo,"),
        (("no such.tool", {}), "Unknown tool"),
        (("wait", {"seconds": 1}), "Unknown tool"),
        (("delegate", {"agent": "assistant", "task": "x"}), "Unknown tool"),
        (("echo", '{"text": "Pa'), "must be a JSON object"),
        (("echo", "[1]"), "not an object"),
        (("echo", '{"text": NaN}'), "must be a JSON object"),
        (("echo", '{"text": "\\ud800"}'), "must be a JSON object"),
        (("echo", "[" * 100_000), "nested too deeply"),
        (("echo", ""), "text: Field required"),
        (("echo", {"text": "a", "colour": 1}), "colour: Extra inputs"),
        (("explode", {}), "ValueError: no luck"),
        (("explode", {"exits": True}), "SystemExit: 3"),
        (("dawdle", {}), "cancelled after 0.01 s"),
        (("malformed", {}), "ValidationError"),
        (("compute", {"what": "refuse"}), "Error: I would rather not."),
        (("compute", {"what": "crash"}), "died with exit code 7"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_call_that_goes_wrong_becomes_a_result(alice, chat, equip, result_of, call, words):
    equip("assistant", "echo", "explode", "dawdle", "compute", "malformed")

    assert words in result_of(call)

    assert result_of.run["steps"][1]["state"] == "failed"
    assert alice.site.get(f"/chats/{chat}").status_code == 200
    assert result_of(("echo", {"text": "Next"})) == "Next"


def test_an_agent_with_no_tools_is_told_so_if_it_calls_one(result_of):
    assert "The tools that you have: none" in result_of(("echo", {}))


def test_a_result_is_never_empty_unstorable_or_too_long(equip, result_of):
    equip("assistant", "echo")

    empty, nul, long = result_of(
        ("echo", {"text": " "}), ("echo", {"text": "a\0"}), ("echo", {"text": "x", "times": 10**6})
    )

    assert (empty, nul) == ("(no output)", "a\ufffd")
    assert long == "x" * MAX_RESULT_LENGTH + "\n[Truncated: the result had 1,000,000 characters.]"


def test_calls_beyond_the_fan_out_limit_are_answered_but_not_run(equip, result_of):
    equip("assistant", "echo")

    *ran, refused = result_of(*[("echo", {"text": "a"})] * (MAX_CALLS_AT_ONCE + 1))

    assert ran == ["a"] * MAX_CALLS_AT_ONCE
    assert "at most 32" in refused


def test_a_blocking_tool_runs_in_another_process(server, equip, result_of):
    equip("assistant", "compute")

    result = result_of(("compute", {"what": "pid"}))

    assert result.endswith('"input":""}')
    assert str(server.process.pid) not in result


def test_the_last_round_is_told_to_use_no_tools_and_fails_if_it_does(alice, chat, provider, equip):
    equip("assistant", "echo", max_rounds=3)
    provider.answer_with(lambda call: call.use(("echo", {"text": "again"})))

    run = alice.api.ended(alice.api.say(chat))

    assert run["error"]["code"] == "round_limit"
    assert [call.body.get("tool_choice") for call in provider.calls] == [None, None, "none"]
    assert alice.api.ended(alice.api.say(chat))["error"]["code"] == "round_limit"


def test_an_agent_whose_model_cannot_call_tools_says_so(alice, chat, provider, equip):
    equip("assistant", "echo")
    run = alice.api.say(chat)
    provider.next_call().reply(400, {"error": {"message": "gemma does not support tools"}})
    assert alice.api.ended(run)["error"]["code"] == "tools_unsupported"
    Provider.objects.update(can_call_tools=False)

    run = alice.api.say(chat)
    call = provider.next_call()
    call.say("Hi").finish()

    assert "tools" not in call.body
    assert "cannot call tools" in alice.api.ended(run)["steps"][0]["note"]
    assert "cannot call tools" in alice.site.get("/").text


def test_the_rounds_of_a_run_share_a_connection_that_stop_still_closes(
    alice, chat, provider, equip
):
    equip("assistant", "echo")
    provider.keeps_alive = True
    run = alice.api.say(chat)
    asked = {"tool_calls": [{"function": {"name": "echo", "arguments": {"text": "a"}}}]}
    provider.next_call().reply(200, {"choices": [{"message": asked, "finish_reason": "stop"}]})
    second = provider.next_call().say("Once")

    alice.api.stop(run)

    second.wait_for_hang_up()
    assert (second.results, len(provider.connections)) == (["a"], 1)


def test_a_tool_that_is_no_longer_installed_is_named(equip, result_of):
    equip("assistant", "echo", "gone")

    result_of(("echo", {"text": "a"}))

    assert result_of.run["steps"][0]["note"] == "The tool gone is no longer installed."
