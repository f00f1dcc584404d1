"""A later export of a chat that is here already."""

import json

import pytest

from agents.models import Conversation, Message, Run
from agents.runs import branching
from agents.runs.turns import turns_of
from tests.support.waiting import eventually
from tests.transfer import samples
from tests.transfer.samples import canvas_call, chatgpt_thread, said


def as_chatgpt(nodes):
    entries = ((key, parent, said(role, key)) for key, parent, role in nodes)
    return samples.chatgpt("Chat", *entries, current=nodes[-1][0])


def as_open_webui(nodes):
    messages = {key: {"parentId": up, "role": role, "content": key} for key, up, role in nodes}
    history = {"messages": messages, "currentId": nodes[-1][0]}
    return {"id": "chat", "created_at": samples.AT, "chat": {"history": history}}


def as_librechat(nodes):
    messages = [
        {"messageId": key, "parentMessageId": up, "isCreatedByUser": role == "user", "text": key}
        | {"createdAt": samples.AT + number}
        for number, (key, up, role) in enumerate(nodes)
    ]
    return {"conversationId": "chat", "messages": messages}


def tree(*branches):
    """Each branch is a path of texts. Those that begin with Q are questions."""
    paths = [branch.split() for branch in branches]
    links = {key: up for path in paths for up, key in zip([None, *path], path, strict=False)}
    return [(key, up, "user" if key[0] == "Q" else "assistant") for key, up in links.items()]


def shown():
    turns = turns_of(Conversation.objects.get())
    return " ".join(message.text for turn in turns for message in (turn.question, *turn.answers))


def questions():
    return " ".join(sorted(Message.objects.filter(role="user").values_list("text", flat=True)))


@pytest.mark.parametrize("write", [as_chatgpt, as_open_webui, as_librechat])
@pytest.mark.parametrize(
    ("earlier", "later", "added", "asked"),
    [
        ("Q1 A1", ["Q1 A1 Q2 A2"], 2, "Q1 Q2"),
        ("Q1 A1 Q2", ["Q1 A1 Q2 A2 Q3 A3"], 3, "Q1 Q2 Q3"),
        ("Q1 A1 Q2 A2", ["Q1 A1 Q2 A2", "Q1 A1 Q3 A3"], 2, "Q1 Q2 Q3"),
        ("Q1 A1", ["Q1 A1", "Q1 A1b Q2 A2"], 4, "Q1 Q1 Q2"),
        ("Q1 A Q2 B", ["Q1 And-more Q2 B"], 1, "Q1 Q2"),
    ],
    ids=["turns", "an answer", "an edit", "a regeneration", "the rest of an answer"],
)
def test_what_is_new_is_added_once_and_shown(load, write, earlier, later, added, asked):
    load(write(tree(earlier)))

    outcome = load(write(tree(*later)))

    assert (outcome.imported, outcome.updated, outcome.added_messages) == (0, 1, added)
    assert (shown(), questions()) == (later[-1], asked)
    for again in ([earlier], later):
        outcome = load(write(tree(*again)))
        assert (outcome.already_here, outcome.updated) == (1, 0)
    assert (shown(), questions()) == (later[-1], asked)


def test_an_older_export_adds_nothing_to_a_newer(load):
    load(as_chatgpt(tree("Q1 A1 Q2 A2")))
    assert load(as_chatgpt(tree("Q1 A1 Q2"))).updated == 0
    assert (shown(), questions()) == ("Q1 A1 Q2 A2", "Q1 Q2")


def test_a_chat_as_an_earlier_release_stored_it_is_known_and_gains_its_canvas(load):
    done = said("assistant", "Done.")
    load(chatgpt_thread("Look.", said("assistant", "A cat."), "Draft it.", done))
    pictured = said("user", {"content_type": "image_asset_pointer"}, "Look.")
    notice = canvas_call("create", name="Notice", content="Shut.")
    export = chatgpt_thread(pictured, said("assistant", "A cat."), "Draft it.", notice, done)

    assert [load(export).added_messages for _ in range(2)] == [1, 0]
    assert shown() == "Look. A cat. Draft it. **Canvas: Notice**\n\nShut.\n\nDone."


def test_what_was_written_here_stays_on_show_and_its_run_goes_on(load, alice, provider):
    [chat] = load(as_chatgpt(tree("Q1 A1 Q2"))).conversation_ids
    run = alice.api.say(chat, "Qmine")
    call = provider.next_call().say("Mi")

    assert load(as_chatgpt(tree("Q1 A1 Q2 A2 Q3 A3"))).added_messages == 3

    call.say("ne").finish()
    assert alice.api.ended(run)["state"] == "done"
    assert shown() == "Q1 A1 Q2 A2 Qmine Mine"
    assert load(as_chatgpt(tree("Q1 A1 Q2 A2 Q3 A3", "Q1 A1 Q4 A4"))).added_messages == 2
    assert shown() == "Q1 A1 Q2 A2 Qmine Mine"
    branching.select(alice.user, Message.objects.get(text="Q3").run_id)
    assert shown() == "Q1 A1 Q2 A2 Q3 A3"


def test_a_chat_whose_turn_is_being_retried_is_left_until_afterwards(load, alice, provider):
    load(as_chatgpt(tree("Q1")))
    assert alice.site.post(f"/runs/{Run.objects.get().pk}/retry").is_success
    run, call = Run.objects.live().get().pk, provider.next_call()
    later = [as_chatgpt(tree("Q1 Q2 A2")), samples.linear_chatgpt("Other")]

    assert "being answered here" in load(later).skipped[0].reason

    call.say("Mine").finish()
    alice.api.ended(run)
    assert load(later).added_messages == 2


def test_open_pages_and_search_learn_of_new_messages(load, alice):
    [chat] = load(as_chatgpt(tree("Q1 A1"))).conversation_ids
    with alice.site.socket(f"conversation={chat}") as socket:
        before = socket.until(bool)["version"]
        load(as_chatgpt(tree("Q1 A1 Q2 Aardvark")))
        socket.until(lambda status: status.get("version", 0) > before)
    assert "Aardvark" in alice.site.get(f"/chats/{chat}/changes?since={before}").text
    eventually(lambda: alice.api.ok("GET", "/api/conversations?q=aardvark")["conversations"])


def test_a_later_export_of_our_own_adds_turns_and_attempts(load):
    later = samples.format_1()
    [chat] = later["conversations"]
    stopped = next(turn for turn in chat["turns"] if turn["id"] == chat["leafId"])
    load(later)
    was_shown = shown()
    retried = json.loads(json.dumps(stopped["runs"][0]).replace("At about", "At six."))
    stopped["runs"].append(retried | {"id": "again", "state": "done", "stop": None})
    chat["turns"].append(stopped | {"id": "new", "parentId": stopped["id"], "text": "Sure?"})
    chat["leafId"] = "new"

    assert [load(later).added_messages for _ in range(2)] == [3, 0]
    assert shown() == was_shown.replace("At about", "At six. Sure? At six.")
    assert load(samples.format_1()).updated == 0
