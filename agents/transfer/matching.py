"""Which turns of a file are in the chat already.

Turns are known by their place in the tree and by their words. Ids would not do: earlier releases
kept none, and some exports have none.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple
from uuid import UUID

from agents.models import Message, Run
from agents.models.run import IMPORT_WORKER
from agents.transfer.staged_chat import Gist, Outline

# An imported run has this version until all its rows are stored.
UNFINISHED = 0
ROWS_AT_ONCE = 20

_NOTHING = Gist.of("")


@dataclass(eq=False)
class Here:
    """A turn that is stored."""

    question_id: UUID
    run_id: UUID
    question: Gist
    # Its last message, under which the next turn goes.
    end_id: UUID
    end_at: datetime
    parent: "Here | None" = None
    is_imported: bool = True
    is_live: bool = False
    answer: Gist = _NOTHING
    # These include the answers of runs that were retried or continued.
    answers: set[Gist] = field(default_factory=set)


class Match(NamedTuple):
    here: Here
    # The file's runs from this one on are new. None if there are none.
    first_new_run: int | None = None


def stored_turns(chat_id: UUID) -> list[Here]:
    runs = Run.objects.filter(conversation=chat_id).exclude(state=Run.State.HELD)
    runs = runs.exclude(worker=IMPORT_WORKER, version=UNFINISHED)
    by_id = {run.pk: run for run in runs.only("question", "worker", "state")}
    messages = Message.objects.filter(conversation=chat_id)
    columns = ("run", "pk", "parent", "created_at", "text")
    turns: dict[UUID, Here] = {}
    follows: dict[Here, UUID] = {}
    questions = messages.filter(role=Message.Role.USER).values_list(*columns)
    for run_id, pk, parent_id, at, text in questions.iterator(ROWS_AT_ONCE):
        if run_id in by_id:
            turns[pk] = turn = Here(pk, run_id, Gist.of(text), pk, at)
            turn.is_imported = by_id[run_id].worker == IMPORT_WORKER
            turn.is_live = by_id[run_id].is_live
            follows[turn] = parent_id
    turn_of, unanswered = dict(turns), set(by_id)
    answers = messages.filter(role=Message.Role.ASSISTANT).order_by("run", "created_at")
    rows = answers.values_list(*columns).iterator(ROWS_AT_ONCE)
    for run_id, group in groupby(rows, itemgetter(0)):
        if run_id in by_id and (asked := turns.get(by_id[run_id].question_id)):
            unanswered.discard(run_id)
            _, ids, _, times, texts = zip(*group, strict=True)
            asked.answers.add(answer := Gist.of("".join(texts)))
            turn_of |= dict.fromkeys(ids, asked)
            if run_id == asked.run_id:
                asked.answer, asked.end_id, asked.end_at = answer, ids[-1], times[-1]
    for run_id in unanswered:
        if asked := turns.get(by_id[run_id].question_id):
            asked.answers.add(_NOTHING)
    for turn, parent_id in follows.items():
        turn.parent = turn_of.get(parent_id)
    return list(turns.values())


def match_turns(outlines: list[Outline], stored: list[Here]) -> dict[str, Match]:
    """Returns matches by the id in the file. Each stored turn matches one of the file's at most."""
    theirs: dict[str | None, list[Outline]] = defaultdict(list)
    for outline in outlines:
        theirs[outline.parent_id].append(outline)
    ours: dict[tuple[Here | None, Gist], list[Here]] = defaultdict(list)
    for turn in stored:
        ours[turn.parent, turn.question].append(turn)
    matches: dict[str, Match] = {}
    waiting: list[tuple[str | None, Here | None]] = [(None, None)]
    for parent_id, parent in waiting:  # The list grows as it is read.
        # Among versions, every sure match is made before any less sure one.
        for rule in _RULES:
            for outline in theirs[parent_id]:
                if outline.id not in matches and (match := _claim(rule, outline, parent, ours)):
                    matches[outline.id] = match
                    waiting.append((outline.id, match.here))
    return matches


Rule = Callable[[Outline, Here], Match | None]


def _claim(
    rule: Rule,
    outline: Outline,
    parent: Here | None,
    ours: dict[tuple[Here | None, Gist], list[Here]],
) -> Match | None:
    for question in dict.fromkeys([outline.question, outline.former_question]):
        for here in (candidates := ours[parent, question]):
            if match := rule(outline, here):
                candidates.remove(here)
                return match
    return None


def _was_exported_from_here(outline: Outline, here: Here) -> Match | None:
    return Match(here) if outline.id == str(here.question_id) else None


def _has_same_answer(outline: Outline, here: Here) -> Match | None:
    return Match(here) if outline.answers[-1] in here.answers else None


def _was_imported_by_earlier_release(outline: Outline, here: Here) -> Match | None:
    if outline.former_answer not in here.answers:
        return None
    has_more = outline.has_gained or not here.answer.length
    return Match(here, 0 if has_more and here.is_imported else None)


def _has_gone_on(outline: Outline, here: Here) -> Match | None:
    """The file has an answer where there was none, the rest of one, or a later attempt."""
    if here.is_imported:
        for number, answer in reversed(list(enumerate(outline.answers))):
            if here.answer == answer:
                return Match(here, number + 1)
        for number, answer in enumerate(outline.answers):
            if here.answer.begins(answer):
                return Match(here, number)
    return None


def _is_behind(outline: Outline, here: Here) -> Match | None:
    """The file is older than one that was imported before."""
    return Match(here) if outline.answers[-1].begins(here.answer) else None


_RULES: list[Rule] = [
    _was_exported_from_here,
    _has_same_answer,
    _was_imported_by_earlier_release,
    _has_gone_on,
    _is_behind,
]
