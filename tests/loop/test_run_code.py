"""Code in the real sandbox, through a real server. A call keeps all of its changes, or none."""

import signal
from pathlib import Path

import pytest
from django.conf import settings

from agents.loop.code_tool import NOTHING_KEPT, PRINTED_NOTHING
from agents.loop.saving import OVERTAKEN
from agents.models import Blob, Step
from tests.support.provider import task
from tests.support.running_code import MIDWAY, are_dead, processes_midway, until_output
from tests.support.sandbox import wait_for_sandbox
from tests.support.server import WITH_SANDBOX
from tests.support.waiting import eventually
from tests.support.workspace import attach, read, shell, workspace_of, write

CHANGED_NO_FILE = "This call was interrupted before it finished, and changed no file."


@pytest.fixture(autouse=True)
def tools(equip, sandbox_server):
    equip("assistant", "run_code", "write_file")


def begin_midway(api, chat, provider):
    run = api.say(chat)
    provider.next_call().use(write("kept.txt", "Tea"), MIDWAY)
    return run


def test_code_gets_the_files_and_its_changes_are_named_and_stored_once(
    alice, chat, provider, result_of
):
    rows = b"region,sales\n" + b"North,12\n" * 2000
    opening = attach(alice.api, chat, provider, {"sales.csv": rows, "a.txt": b"Tea"})
    prompt = opening.messages[0][1]
    assert (len(prompt) < 4500, "work on it with code" in prompt) == (True, True)
    code = (
        "import os; os.rename('sales.csv', 'old.csv'); open('a.txt', 'a').write(open('b').read())"
    )

    _, python = result_of(write("b", "Jam"), ("run_code", {"language": "python", "code": code}))

    assert python == "[Files created: old.csv]\n[Files changed: a.txt]\n[Files deleted: sales.csv]"
    assert workspace_of(alice.api, chat) == {"old.csv": rows, "a.txt": b"TeaJam", "b": b"Jam"}
    assert sorted(Blob.objects.values_list("size", flat=True)) == [3, 6]
    assert result_of(read("sales.csv")).startswith("Error: No file is named 'sales.csv'")


def test_a_failure_keeps_nothing_and_empty_folders_last_for_the_run(alice, chat, provider):
    run = alice.api.say(chat)
    provider.next_call().use(
        shell("mkdir -p out/empty; ln -s out link"),
        shell("echo a > a; echo oops; exit 3"),
        shell("touch b 'c\nd'"),
        ("run_code", {"language": "python", "code": "1 + 1"}),
    )
    (second := provider.next_call()).use(shell("find . -mindepth 1"))
    (third := provider.next_call()).say("Done").finish()

    linked, failed, misnamed, silent = second.results
    assert silent.startswith(PRINTED_NOTHING)
    assert linked == "[Not kept, being links or special files: link]\n[No file changed.]"
    assert failed == f"Error: The code exited with status 3. {NOTHING_KEPT}\noops"
    assert misnamed.endswith(f"has a control character, or is not UTF-8. {NOTHING_KEPT}")
    assert third.results[-1] == "./out\n./out/empty\n[No file changed.]"
    assert (alice.api.ended(run)["changes"], workspace_of(alice.api, chat)) == ([], {})


def test_calls_run_side_by_side_and_one_that_would_overwrite_another_fails_whole(
    alice, chat, provider
):
    wait = "touch waiting; until [ ! -e waiting ]; do sleep 0.01; done"
    run = alice.api.say(chat)
    provider.next_call().use(
        shell(f"echo 1 > both; echo 1 > own; {wait}"),
        shell(f"echo 2 > apart; {wait}"),
        shell("echo 3 > both"),
    )
    alice.api.step_in(run, "done", "run_code")

    def waiting():
        return list(Path(settings.DATA_DIR).glob("working/*/*/waiting"))

    for signal_file in eventually(lambda: len(found := waiting()) == 2 and found):
        signal_file.unlink()

    clashing, apart, _ = provider.next_call().results
    assert clashing == f"Error: {OVERTAKEN.format(paths='both')} {NOTHING_KEPT}"
    assert apart == "[Files created: apart]"
    assert workspace_of(alice.api, chat) == {"apart": b"2\n", "both": b"3\n"}


def test_delegates_side_by_side_replace_each_others_files_only_once_they_know_of_them(
    alice, chat, provider, equip
):
    tools = "run_code", "write_file", "read_file"
    equip("assistant", *tools, delegates=[equip("clerk", *tools)])
    alice.api.say(chat)
    provider.next_call().use(write("plan", "Ours"))
    provider.next_call().use(task("clerk", "One"), task("clerk", "Two"))
    first, second = provider.next_call(), provider.next_call()
    first.use(shell("for name in a b c same; do echo 1 > $name; done"))
    first = provider.next_call()
    second.use(read("c"))  # Its next calls begin after the other's has ended.

    changing = shell("echo 2 > a"), write("b", "2"), write("c", "2"), write("plan", "2")
    provider.next_call().use(*changing, write("same", "1\n"))
    (second := provider.next_call()).use(*changing[:2])
    _, by_code, by_writing, *others = second.results
    assert OVERTAKEN.format(paths="a") in by_code
    assert OVERTAKEN.format(paths="b") in by_writing
    assert others == ["[Files changed: c]", "[Files changed: plan]", "[No file changed.]"]
    provider.next_call().say("Done").finish()
    first.say("Done").finish()
    provider.next_call().use(write("same", "3"))

    assert provider.next_call().results[-1] == "[Files changed: same]"
    files = {"a": b"2\n", "b": b"2", "c": b"2", "plan": b"2", "same": b"3"}
    assert workspace_of(alice.api, chat) == files


def test_stop_kills_all_that_code_started_and_continue_and_skip_ask_nobody(
    alice, chat, provider, server
):
    run = begin_midway(alice.api, chat, provider)
    processes = processes_midway(alice.api, run, server)

    step = alice.api.stop(run, json={"partial": "keep"})["run"]["steps"][-1]

    assert are_dead(processes)
    assert (step["state"], step["result"]) == ("stopped", CHANGED_NO_FILE)
    assert workspace_of(alice.api, chat) == {"kept.txt": b"Tea"}

    again = alice.api.act(run, "continue")
    processes = processes_midway(alice.api, again, server)
    alice.api.ok("POST", f"/api/runs/{again}/steps/{alice.api.run(again)['steps'][-1]['id']}/skip")

    (call := provider.next_call()).use(shell("ls; cat kept.txt"))
    assert (are_dead(processes), call.results[1].endswith(CHANGED_NO_FILE)) == (True, True)
    assert provider.next_call().results[-1] == "kept.txt\nTea\n[No file changed.]"


@pytest.mark.parametrize("partial", ["keep", "discard"])
def test_continue_after_an_undo_asks_the_model_before_any_code_runs_again(
    alice, chat, provider, partial
):
    run = begin_midway(alice.api, chat, provider)
    until_output(alice.api, run, "midway")
    alice.api.stop(run, json={"partial": partial})
    if partial == "keep":
        alice.api.ok("POST", f"/api/runs/{run}/undo")

    alice.api.act(run, "continue")

    call = provider.next_call()
    assert "before that to these files: kept.txt." in call.messages[0][1]
    assert (call.results[-1], workspace_of(alice.api, chat)) == (CHANGED_NO_FILE, {})


def test_a_killed_worker_takes_its_code_with_it_and_leaves_the_files_as_they_were(
    alice, chat, provider, start_server
):
    victim = wait_for_sandbox(start_server(STOPPROJECT_LEASE=3, **WITH_SANDBOX))
    run = begin_midway(api := alice.api_at(victim), chat, provider)
    processes = processes_midway(api, run, victim)

    victim.end(signal.SIGKILL)

    eventually(lambda: are_dead(processes))
    lost = alice.api.ended(run)
    assert (lost["error"]["code"], lost["steps"][-1]["result"]) == ("worker_lost", CHANGED_NO_FILE)
    assert workspace_of(alice.api, chat) == {"kept.txt": b"Tea"}
    assert not Step.objects.get(name="run_code").may_have_had_effects
    until_output(alice.api, alice.api.act(run, "continue"), "midway")
