import json

import pytest

from agents.models import Agent, Step
from agents.web.call_details import code_block, printed
from agents.web.step_names import asking, step_name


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
        (call("disk__write_file", path="a.md"), "Write file (disk)"),
    ],
)
def test_work_on_a_file_is_named_for_what_came_of_it(step, name):
    assert step_name(step) == name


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
