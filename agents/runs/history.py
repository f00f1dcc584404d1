"""The prompt, built from what is stored so that the strictest provider accepts it.

However earlier runs ended, no message is empty, each tool call has whole arguments and one result,
and the user speaks only after the assistant. An unfinished turn is closed here rather than in the
store, and is never merged into the next: the model would carry it out.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby, takewhile
from typing import Any
from uuid import UUID

from agents.llm.dialect import REPLAY, ChatMessage
from agents.llm.window import BYTES_PER_TOKEN, prompt_budget
from agents.models import Attachment, Conversation, Project, Run, Step, Stop
from agents.models.run import LIVE_STATES
from agents.runs.attaching import Question
from agents.runs.client_words import in_words
from agents.runs.excerpts import FileRoom
from agents.runs.note_prompts import exchange
from agents.runs.rounds import text_after
from agents.runs.turns import runs_on_thread
from agents.runs.undo_notes import UndoNote, undo_notes
from agents.workspace.listing import Listing, listing_of

STOPPED_BY_USER = "[The user stopped this request. I will not go on with it unless asked.]"
STOPPED = "[This request was stopped. I will not go on with it unless asked.]"
FAILED = "[This answer failed before it was finished.]"
NOTHING_MORE = "[I have nothing to add.]"
# It stands for an automatic step's empty question, where the step cannot join the turn before.
GO_ON_WITH_RESULTS = "[Go on, with the results of your calls.]"

TURNS_AT_ONCE = 100
# What no summary covers is read, and so summarised, back to this many context windows.
MAX_WINDOWS = 8
# No more than this is read for any model.
LARGEST_WINDOW_TOKENS = 2_000_000

_RUN_COLUMNS = [
    *("pk", "state", "stop__reason"),
    *("question__text", "question__is_automatic", "exchange__between"),
]
_STEP_COLUMNS = [
    *("run", "kind", "name", "call_id", "arguments", "result", "replay", "is_seamless"),
    *("is_for_summary", "summarised_rounds", "read_notes", "message__text"),
]


@dataclass
class PromptedTurn:
    """A turn as messages. The first lacks its files until `loop/files.py`."""

    messages: list[ChatMessage]
    asked: Question
    run_id: UUID | None = None
    # If it has one, this stands for all earlier turns, and for the rounds that its messages lack.
    summary: str = ""
    # Whether it is a client's automatic step, and so the rest of the turn before.
    is_automatic: bool = False


class History:
    """A conversation's turns, read from its end back to its latest summary."""

    def __init__(
        self,
        conversation: Conversation,
        *,
        context_tokens: int | None,
        project: Project | None = None,
    ) -> None:
        self.turns: list[PromptedTurn] = []
        self.summary = ""
        # The runs of the turns that have been neither read nor summarised, oldest first.
        self.unread: list[UUID] = []
        # These two are of the whole thread.
        self.listing = Listing()
        self.undo_notes: list[UndoNote] = []
        self.is_complete = False
        self._conversation, self._project = conversation, project
        most = min((context_tokens or LARGEST_WINDOW_TOKENS) * MAX_WINDOWS, LARGEST_WINDOW_TOKENS)
        self._room = most * BYTES_PER_TOKEN
        self._file_room = FileRoom.within(prompt_budget(context_tokens, None), can_read_on=True)

    @property
    def preamble(self) -> list[ChatMessage]:
        """What a client of /v1 sent before its question. Its instructions outlast a summary."""
        sent = in_words(self._conversation.preamble)
        if self.summary:
            return [each for each in sent[:1] if each["role"] == "system"]
        is_unanswered = sent and sent[-1]["role"] == "user"
        return [*sent, {"role": "assistant", "content": NOTHING_MORE}] if is_unanswered else sent

    @property
    def messages(self) -> list[ChatMessage]:
        return [*self.preamble, *(message for turn in self.turns for message in turn.messages)]

    def read_earlier(self) -> None:
        if not self.turns:
            self.unread = runs_on_thread(self._conversation)
            self.listing = listing_of(self._conversation.pk, self.unread, self._project)
            self.undo_notes = list(undo_notes(self.listing, self.unread))
        batch = self.unread[-TURNS_AT_ONCE:]
        summaries = _summaries_ending_at(batch) if len(self.unread) > 1 or self.turns else {}
        batch = list(takewhile(lambda pk: pk not in summaries, reversed(batch)))
        turns = _turns_of(batch, self.listing.attached, self.undo_notes)
        for _ in batch:
            if turn := turns.get(self.unread.pop()):
                self.summary = turn.summary
                self._room -= sum(len(message["content"] or "") for message in turn.messages)
                self._room -= self._file_room.guess_length(turn.asked.files)
                self._put_first(turn)
            if self.summary or self._room < 0:
                break
        if self.unread and not self.summary:
            self.summary = summaries.get(self.unread[-1], "")
        if self.summary:
            self.unread = []
        self.is_complete = not self.unread or self._room < 0

    def _put_first(self, turn: PromptedTurn) -> None:
        """A client's loop is one turn. The step that is being answered stays a turn of its own."""
        ends_with_results = len(turn.messages) > 1 and turn.messages[-2]["role"] == "tool"
        if len(self.turns) > 1 and self.turns[0].is_automatic and ends_with_results:
            rest = self.turns.pop(0)
            turn.messages, turn.run_id = [*turn.messages[:-1], *rest.messages[1:]], rest.run_id
        self.turns.insert(0, turn)


def _summaries_ending_at(run_ids: list[UUID]) -> dict[UUID | None, str]:
    """One may have been written on any branch: all that hold a turn share what led up to it."""
    steps = Step.objects.filter(summarised_run__in=run_ids, state=Step.State.DONE)
    return dict(steps.order_by("started_at").values_list("summarised_run", "result"))


def _turns_of(
    run_ids: list[UUID], files: dict[UUID, list[Attachment]], notes: list[UndoNote]
) -> dict[UUID, PromptedTurn]:
    """Builds each run's messages from plain values. Model instances would be most of the cost."""
    runs = Run.objects.filter(pk__in=run_ids)
    rows = list(runs.values_list(*_RUN_COLUMNS))
    ended = [pk for pk, state, *_ in rows if state not in LIVE_STATES]
    steps_of, summaries = defaultdict(list), {}
    own_steps = Step.objects.filter(run__in=ended, parent=None, is_for_title=False)
    for step in own_steps.values_list(*_STEP_COLUMNS, named=True):
        if not step.is_for_summary:
            steps_of[step.run].append(step)
        elif step.summarised_rounds:
            summaries[step.run] = step.result, step.summarised_rounds
    turns = {}
    for pk, state, reason, asked, is_automatic, between in rows:
        before = [note.text for note in notes if note.turn == pk]
        before += (f"[{each['role']}: {each['content']}]" for each in in_words(between or ()))
        text = "\n\n".join([*before, GO_ON_WITH_RESULTS if is_automatic else asked])
        summary, rounds = summaries.get(pk, ("", 0))
        answer = _answer(steps_of[pk], state, reason, rounds)
        messages = [{"role": "user", "content": text}, *answer]
        question = Question(text, files.get(pk, ()))
        turns[pk] = PromptedTurn(messages, question, pk, summary, is_automatic and not before)
    return turns


def _answer(
    steps: list[Any], state: str, stop_reason: str | None, rounds_summarised: int
) -> list[ChatMessage]:
    if state in LIVE_STATES:
        return []
    rounds, text = [], ""
    replay: dict[str, Any] = {}
    noted: list[ChatMessage] = []
    for kind, group in groupby(steps, key=lambda step: step.kind):
        if kind == Step.Kind.TOOL:
            rounds.append([*noted, *tool_round(text, replay, list(group))])
            text, noted = "", []
            continue
        for call in group:  # There are several where the run was continued, or sent a note.
            if call.read_notes:
                text, noted = "", [*noted, *exchange(text, call.read_notes)]
            text, replay = text_after(text, call, call.message__text or ""), call.replay
    closing = "\n\n".join(filter(None, [text, _closing_note(state, stop_reason)])) or NOTHING_MORE
    return [*chain(*rounds[rounds_summarised:]), *noted, {"role": "assistant", "content": closing}]


def tool_round(text: str, replay: dict[str, Any], calls: Sequence[Step]) -> list[ChatMessage]:
    asked = [
        {"id": call.call_id, "type": "function", "function": _as_function(call)} for call in calls
    ]
    content = text if text.strip() else None
    return [
        {"role": "assistant", "content": content, "tool_calls": asked, REPLAY: replay},
        *({"role": "tool", "tool_call_id": c.call_id, "content": c.result} for c in calls),
    ]


def parse_arguments(text: str) -> dict[str, Any]:
    """Raises ValueError unless the text is a JSON object that any provider would parse too."""
    try:
        arguments = json.loads(text.strip() or "{}")
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(arguments, dict):
        raise ValueError("it is not an object")
    return arguments


def _as_function(call: Step) -> dict[str, str]:
    """What the model got wrong is put right here. The call's result tells it what that was."""
    try:
        arguments = call.arguments if parse_arguments(call.arguments) else "{}"
    except ValueError:
        arguments = "{}"
    return {"name": re.sub("[^a-zA-Z0-9_-]", "_", call.name)[:64] or "_", "arguments": arguments}


def _closing_note(state: str, stop_reason: str | None) -> str:
    if state == Run.State.STOPPED:
        return STOPPED_BY_USER if stop_reason == Stop.Reason.USER else STOPPED
    return FAILED if state == Run.State.FAILED else ""
