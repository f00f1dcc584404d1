"""Code in the real sandbox, through a real server. A call keeps all of its changes, or none."""

import signal
from pathlib import Path

import pytest
from django.conf import settings

from agents.loop.code_tool import NOTHING_KEPT
from agents.models import Blob, Step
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
    )
    (second := provider.next_call()).use(shell("find . -mindepth 1"))
    (third := provider.next_call()).say("Done").finish()

    linked, failed, misnamed = second.results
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
    assert clashing == f"Error: While the code ran, another call also changed both. {NOTHING_KEPT}"
    assert apart == "[Files created: apart]"
    assert workspace_of(alice.api, chat) == {"apart": b"2\n", "both": b"3\n"}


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
