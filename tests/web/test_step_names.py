import json

import pytest

from agents.models import Agent, Step
from agents.web.call_details import code_block, printed
from agents.web.step_names import asking, step_name, stopped_names
from tests.support.waiting import eventually


def call(name, state="done", **arguments):
    agent = Agent(name="Analyst")
    return Step(kind="tool", name=name, state=state, arguments=json.dumps(arguments), agent=agent)


@pytest.mark.parametrize(
    ("step", "name"),
    [
        (call("write_file", path="100%.md"), "Wrote 100%.md"),
        (call("write_file", "running", path="a.md"), "Writing a.md"),
        (call("edit_file", "failed", path="a.md"), "Edit a.md"),
        (call("read_file", path="a.md"), "Read a.md"),
        (call("list_files"), "Listed the files"),
        (call("write_file", path=["a.md"]), "Write file"),
        (call("write_file", path="a" * 201), "Write file"),
        (Step(kind="tool", name="write_file", arguments="{"), "Write file"),
        (call("disk__write_file", path="a.md"), "Disk: write file"),
        (call("web_search", "running"), "Searching the web"),
        (call("fetch_url"), "Read a web page"),
        (call("search_knowledge", "failed"), "Search documents"),
        (call("search_attached_files"), "Searched the files"),
        (call("run_code"), "Ran code"),
        (call("sendInvoice"), "Send invoice"),
        (call("_"), "_"),
        (call("git__git_log"), "Git: log"),
        (Step(kind="tool", name="git__git_log", title="Show the log"), "Git: show the log"),
        (Step(kind="tool", name="my-disk__x", title="Read PDF\nFile"), "My disk: read PDF file"),
        (Step(kind="tool", name="crm__x", title="Ask Jira for it"), "Crm: ask Jira for it"),
        (Step(kind="tool", name="wait", title="Hold the order"), "Hold the order"),
        (Step(kind="tool", name="a__b", title="c" * 200), f"A: {'c' * 79}…"),
    ],
)
def test_work_on_a_file_is_named_for_what_came_of_it(step, name):
    assert step_name(step) == name


def test_a_receipt_says_what_was_being_done_only_if_it_had_begun():
    begun = [call("wait", "stopped"), call("edit_file", "stopped", path="a.md")]
    for step in begun:
        step.acted = True

    said = stopped_names([*begun, call("run_code", "stopped")])

    assert said == "waiting, editing a.md and Run code"


def test_the_console_names_the_tools_at_work(alice, sam, chat, provider, equip):
    equip("assistant", "wait")
    run = alice.api.say(chat)
    provider.next_call().use(("wait", {"seconds": 600}))
    alice.api.step_in(run, "running", "wait")

    eventually(lambda: '"hint">Waiting<' in sam.site.get("/console").text)


def test_an_approval_names_the_file():
    assert asking(call("edit_file", path="a.md")) == "Analyst asks to edit a.md"
    assert asking(call("pay", path="a.md")) == ""


def test_code_cannot_close_its_own_fence_or_hide_another_argument():
    assert code_block(call("run_code", language="shell", code="a\n````\nb\n")) == (
        "`````sh\na\n````\nb\n`````"
    )
    assert code_block(call("run_code", language="python", code="a", more="b")) == ""
    assert code_block(call("run_code", language="html", code="a")) == ""


@pytest.mark.parametrize(
    ("state", "result", "shown"),
    [("done", "Said:\nit\n", ""), ("failed", "No luck", "it\n"), ("stopped", "it ended", "it\n")],
)
def test_output_is_left_out_only_if_the_result_repeats_it(state, result, shown):
    assert printed(Step(state=state, result=result, output="it\n")) == shown
