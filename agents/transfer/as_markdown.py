"""Conversations for reading: the thread on show, without its other versions."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from uuid import UUID

from django.contrib.auth.models import User

from agents.models import Attachment, Conversation, Run
from agents.models.note import Note
from agents.runs.client_words import in_words
from agents.runs.details import add_agents
from agents.runs.rounds import Node, rounds_of, written_by
from agents.runs.turns import Turn, runs_on_thread, turns_by_run
from agents.transfer.as_json import TURNS_AT_ONCE


def as_markdown(conversations: Iterable[Conversation], user: User) -> Iterator[bytes]:
    for number, conversation in enumerate(conversations):
        if number:
            yield b"---\n\n"
        for block in _blocks(conversation):
            yield f"{block}\n\n".encode()


def _blocks(conversation: Conversation) -> Iterator[str]:
    yield f"# {_plain(str(conversation))}"
    yield f"Begun {conversation.created_at:%Y-%m-%d %H:%M} UTC"
    for said in in_words(conversation.preamble):
        if isinstance(said.get("content"), str):
            yield from (f"## {_plain(said['role'].title())}", _closed(said["content"]))
    files: dict[UUID, list[str]] = defaultdict(list)
    sent = Attachment.objects.filter(message__conversation=conversation)
    for message_id, name in sent.values_list("message", "name"):
        files[message_id].append(_plain(name))
    last_named = ""
    for turn in _thread(conversation):
        if not turn.question.is_automatic:
            yield f"## {_plain(turn.question.author or conversation.owner.username)}"
            yield _closed(turn.question.text)
            if names := files[turn.question.pk]:
                yield f"Attached: {', '.join(names)}"
            yield f"## {_plain(turn.run.agent.name)}"
        if (models := written_by(draft.step for draft in turn.drafts)) not in {"", last_named}:
            yield f"*Model: {_plain(models)}*"
            last_named = models
        yield from _answer(turn)


def _thread(conversation: Conversation) -> Iterator[Turn]:
    run_ids = runs_on_thread(conversation)
    for start in range(0, len(run_ids), TURNS_AT_ONCE):
        turns = turns_by_run(run_ids[start : start + TURNS_AT_ONCE])
        add_agents([turn.run for turn in turns])
        yield from turns


def _answer(turn: Turn) -> Iterator[str]:
    run = turn.run
    for each in rounds_of(turn.drafts):
        if each.text.strip():
            yield _closed(each.text)
        yield from (_quoted(note) for note in each.notes)
        if lines := [line for call in each.calls for node in call.walk() for line in _lines(node)]:
            yield "\n".join(lines)
    yield from (_quoted(note, " (not read)") for note in run.unread_notes)
    yield from _files(run)
    if run.sources:
        yield "\n".join(f"- {_plain(s['title'])} {s['url']}".rstrip() for s in run.sources)
    if run.state == Run.State.STOPPED:
        yield "*Stopped.*"
    elif run.state == Run.State.FAILED:
        yield f"*Failed: {_plain(run.error_message)}*"
    elif run.is_parked:
        yield "*Waiting for approval.*"
    elif run.is_live:
        yield "*Still being written.*"


def _files(run: Run) -> Iterator[str]:
    """A continued answer has a list for each time that it ran."""
    runs = [run]
    if run.continues_id and run.has_used_tools:
        of_turn = Run.objects.filter(question=run.question_id).in_bulk()
        while earlier := of_turn.get(runs[0].continues_id):
            runs.insert(0, earlier)
    for each in runs:
        if changes := each.file_changes:
            yield "Files, since undone:" if each.is_undone else "Files:"
            yield "\n".join(f"- {c.change.value.title()}: {_plain(c.path)}" for c in changes)


def _lines(node: Node) -> Iterator[str]:
    bullet = f"{'  ' * node.depth}- "
    yield from (bullet + _told(note) for note in node.step.read_notes)
    if node.step.is_tool:
        kind = "The client's tool" if node.step.is_clients else "Tool"
        yield f"{bullet}{kind}: {_plain(node.step.name)} ({node.step.state})"


def _quoted(note: Note, remark: str = "") -> str:
    return f"> {_told(note, remark)}"


def _told(note: Note, remark: str = "") -> str:
    by = "Note from" if note["call"] is None else "Redirected by"
    model = f", to {note['model']}" if note["model"] else ""
    return _plain(f"{by} {note['author']}{model}{remark}: {note['text']}").removesuffix(":")


def _plain(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>]", r"\\\g<0>", " ".join(text.split()))


def _closed(text: str) -> str:
    """An answer that was stopped inside a block of code would swallow the rest of the file."""
    fence = ""
    for marks, rest in re.findall(r"(?m)^ {0,3}(`{3,}|~{3,})([^`\n]*)$", text):
        if not fence:
            fence = marks
        elif marks.startswith(fence) and not rest.strip():
            fence = ""
    return f"{text.rstrip()}\n{fence}".rstrip()
