"""What a reader of a chat saw in ChatGPT, beyond its plain messages."""

import json

import pytest

from agents.models import Message
from agents.transfer.formats import canvas
from tests.transfer.samples import canvas_call, chatgpt, chatgpt_thread, said

NOTICE = canvas_call("create", name="Notice", type="document", content="Shut on Friday.\nSorry.")


def update(pattern, replacement, multiple=False):
    change = {"pattern": pattern, "replacement": replacement, "multiple": multiple}
    return canvas_call("update", updates=[change])


def reply(document_id):
    return said("tool", "Done.", metadata={"canvas": {"textdoc_id": document_id}})


def texts(role="assistant"):
    return list(Message.objects.filter(role=role).values_list("text", flat=True))


def test_a_canvas_is_part_of_its_answer(load):
    done = said("assistant", "I have drafted it.")
    outcome = load(chatgpt_thread("Draft it.", NOTICE, said("tool", "Created."), done))
    assert texts() == ["**Canvas: Notice**\n\nShut on Friday.\nSorry.\n\nI have drafted it."]
    assert outcome.left_out == {}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (update(".*", r"print('\d\n')"), r"print('\d\n')"),
        (update(r"on (\w+)", r"from \1 on"), "Shut from Friday on.\nSorry."),
        (update("r", "R"), "Shut on FRiday.\nSorry."),
        (update("r", "R", multiple=True), "Shut on FRiday.\nSoRRy."),
        (update("Friday.*", "Monday."), "Shut on Monday."),
    ],
)
def test_an_update_shows_the_document_as_it_then_stood(load, change, expected):
    load(chatgpt_thread("Draft it.", NOTICE, "Change it.", change))
    assert texts()[1] == f"**Canvas: Notice**\n\n{expected}"


@pytest.mark.parametrize(
    "change",
    [
        update("Tuesday", "Mine"),
        update("(", "Mine"),
        update("a", r"Mine\9"),
        update("(.*.*)*x", "Mine"),
        update("", "Mine" * 100_000, multiple=True),
        said("assistant", '{"updates": [{"replacement": "Mine', recipient="canmore.update_textdoc"),
    ],
    ids=["no match", "malformed", "no group", "endless", "swelling", "cut short"],
)
def test_an_update_that_cannot_be_applied_says_so_and_keeps_its_text(load, monkeypatch, change):
    monkeypatch.setattr(canvas, "PATTERN_SECONDS", 0.05)
    thread = (
        "Draft it.",
        NOTICE,
        "A",
        change,
        "B",
        update("Shut", "Open"),
        "C",
        update(".*", "New"),
    )
    assert load(chatgpt_thread(*thread)).left_out == {"canvas_changes": 2}
    _, failed, unsure, rewritten = texts()
    assert failed.startswith("[A change to the canvas Notice could not be applied.")
    assert ("Mine" in failed, "Friday" in unsure) == (True, False)
    assert rewritten == "**Canvas: Notice**\n\nNew"


def test_each_branch_and_each_document_has_its_own_text(load):
    code = canvas_call("create", name="run", type="code/python", content="x = '```'")
    load(
        chatgpt(
            "Two",
            ("q", None, said("user", "Draft both.")),
            *(("notice", "q", NOTICE), ("r1", "notice", reply("n"))),
            *(("code", "r1", code), ("r2", "code", reply("c"))),
            ("q2", "r2", said("user", "Change the notice.")),
            *(("one", "q2", update("Shut", "Open")), ("r3", "one", reply("n"))),
            *(("other", "q2", update("Friday", "Monday")), ("r4", "other", reply("n"))),
        )
    )
    both, one, other = texts()
    assert both.endswith("**Canvas: run**\n\n````python\nx = '```'\n````")
    assert one.endswith("Open on Friday.\nSorry.")
    assert other.endswith("Shut on Monday.\nSorry.")


def test_comments_on_a_canvas_are_listed(load):
    comments = canvas_call("comment", comments=[{"pattern": "Sorry", "comment": "Too curt."}])
    load(chatgpt_thread("Draft it.", NOTICE, "Review it.", comments))
    assert texts()[1] == "**Comments on the canvas Notice**\n\n- Too curt."


def test_a_message_names_the_files_that_it_had(load):
    image, sound = ({"content_type": f"{kind}_asset_pointer"} for kind in ("image", "audio"))
    attached = {"attachments": [{"name": "cat.png"}]}
    thread = (said("user", image, sound, "Draw it.", metadata=attached), said("tool", image))
    assert load(chatgpt_thread(*thread)).left_out == {"files": 3}
    assert texts("user") == ["Draw it.\n\n[Not imported: cat.png, a recording]"]
    assert texts() == ["[Not imported: an image]"]


def test_quotes_names_and_research_reports_are_kept(load):
    report = said("assistant", 'Go to \ue200entity\ue202["city","Lima","Peru"]\ue201.')
    widget = {"chatgpt_sdk": {"widget_state": json.dumps({"report_message": report})}}
    question = said("user", "Where?", metadata={"targeted_reply": "the coast"})
    load(chatgpt_thread(question, said("tool", "", metadata=widget)))
    assert (texts("user"), texts()) == (["> the coast\n\nWhere?"], ["Go to Lima."])
