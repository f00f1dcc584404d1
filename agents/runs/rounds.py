"""A run's steps as rounds: what its agent wrote, and the tool calls that it then made."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from typing import Any
from uuid import UUID

from agents.models import Message, Step
from agents.models.note import Note
from agents.runs.joining import joined as joined
from agents.runs.pieces import add_saved_text
from agents.runs.progress import Draft


@dataclass
class Node:
    """A step, with the steps of the nested agent that worked under it."""

    step: Step
    depth: int = 0
    children: list["Node"] = field(default_factory=list)

    @property
    def was_redirected(self) -> bool:
        return any(child.step.read_notes for child in self.children)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass
class Round:
    text: str
    replay: dict[str, Any] = field(default_factory=dict)
    calls: list[Node] = field(default_factory=list)
    # The last one, where a continuation has made it of several.
    model_call: Step | None = None
    # Those that were written after its calls, to make room for the next round.
    summaries: list[Node] = field(default_factory=list)
    # A round that has no calls may end with people's notes, which this next call then read.
    reader: Step | None = None

    @property
    def notes(self) -> list[Note]:
        return self.reader.read_notes if self.reader else []

    @property
    def rows(self) -> list[Node]:
        return [*self.calls, *self.summaries]

    @property
    def is_whole_answer(self) -> bool:
        call = self.model_call
        has_ended = call and call.state == Step.State.DONE and not call.was_cut_short
        return bool(has_ended and self.text.strip() and not self.replay)


def drafts_of(steps: Iterable[Step], messages: Iterable[Message]) -> list[Draft]:
    """Stored steps in the form in which a worker holds live ones."""
    written = {message.step_id: (message.text, message.reasoning) for message in messages}
    return [Draft(step, *written.get(step.pk, ())) for step in steps]


def tree_of(steps: Iterable[Step]) -> list[Node]:
    nodes: dict[object, Node] = {}
    for step in steps:
        parent = nodes.get(step.parent_id)
        nodes[step.pk] = Node(step, parent.depth + 1 if parent else 0)
        if parent:
            parent.children.append(nodes[step.pk])
    return [node for node in nodes.values() if not node.depth]


def steps_under(call: Step, drafts: list[Draft]) -> list[Step]:
    """Returns all that nested agents have done under this call, at any depth."""
    return [node.step for node in node_of(call, drafts).walk()][1:]


def node_of(step: Step, drafts: list[Draft]) -> Node:
    roots = tree_of(draft.step for draft in drafts)
    return next(node for root in roots for node in root.walk() if node.step is step)


def rounds_of(drafts: list[Draft], under: Step | None = None) -> list[Round]:
    """Returns the rounds of the run's own agent, or of the one that works under this call.

    The last round has no calls: it is the answer, or the place for one.
    """
    texts = {draft.step.pk: draft.text or draft.step.result for draft in drafts}
    nodes = node_of(under, drafts).children if under else tree_of(d.step for d in drafts)
    rounds = [Round("")]
    for node in nodes:
        if node.step.is_tool:
            rounds[-1].calls.append(node)
        elif node.step.is_for_summary:
            for before in [each for each in rounds if each.calls][-1:]:
                before.summaries.append(node)
        elif not node.step.is_for_title:
            begun = "" if rounds[-1].calls else rounds.pop().text
            if node.step.read_notes:
                rounds.append(Round(begun, reader=node.step))
                begun = ""
            text = text_after(begun, node.step, texts[node.step.pk])
            rounds.append(Round(text, node.step.replay, model_call=node.step))
    return [*rounds, Round("")] if rounds[-1].calls else rounds


def opening_summaries(drafts: list[Draft]) -> list[Node]:
    """Returns the summaries that came before the run's first tool call, and so follow no round."""
    opening = takewhile(lambda step: not step.is_tool, (draft.step for draft in drafts))
    return [Node(step) for step in opening if step.is_for_summary]


def written_by(steps: Iterable[Step]) -> str:
    """Names the models that wrote an answer, in their order."""
    names = (step.model for step in steps if step.writes_message and step.model)
    return " → ".join(name for name, _ in groupby(names))


def text_after(begun: str, call: Step, written: str) -> str:
    return begun + written if call.is_seamless else joined(begun, written)


def stored_drafts(run_id: UUID) -> list[Draft]:
    """The messages are read last, so that they are as new as the steps."""
    steps = list(Step.objects.filter(run=run_id).select_related("run", "agent", "delegate"))
    messages = list(Message.objects.filter(run=run_id))
    add_saved_text(steps, messages)
    return drafts_of(steps, messages)
