"""Another app's tree of messages, as our tree of turns."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, model_validator

from agents.runs.text import MAX_TITLE_LENGTH, title_from
from agents.transfer import limits
from agents.transfer.formats.own import Moment
from agents.transfer.limits import ImportBudget
from agents.transfer.trees import parents_first

# Seconds or milliseconds since 1970, or ISO 8601. Zero stands for "unknown".
When = Annotated[Moment | None, BeforeValidator(lambda value: value or None)]


class Loose(BaseModel):
    """Other apps write null for whatever they lack."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        is_object = isinstance(data, dict)
        return {key: item for key, item in data.items() if item is not None} if is_object else data


@dataclass
class Node:
    id: str
    parent_id: str | None
    # The role is None for a message that is left out. The messages after it are kept.
    role: Literal["user", "assistant"] | None = None
    text: str = ""
    at: datetime | None = None
    reasoning: str = ""
    model: str = ""
    ending: Literal["done", "length", "stopped", "failed"] = "done"
    sources: list[dict[str, str]] = field(default_factory=list)
    # The names of the files that it had. An empty one stands for a file with no name.
    files: list[str] = field(default_factory=list)
    # What an earlier release read as its text, if that was less.
    former_text: str | None = None
    is_document: bool = False

    @property
    def shown(self) -> str:
        """Its text, which says what was left out, to the reader and to the model."""
        names = ", ".join(" ".join(name.split())[:255] or "a file" for name in self.files)
        note = names and f"[Not imported: {names}]"
        return "\n\n".join(part for part in (self.text, note) if part.strip())

    @property
    def former(self) -> str:
        return self.text if self.former_text is None else self.former_text


class Former(NamedTuple):
    """A turn as an earlier release stored it, by which it is known again."""

    question: str
    answer: str
    lacks_a_document: bool


@dataclass
class Chat:
    id: str
    title: str
    nodes: list[Node]
    current_id: str | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    place: str | None = None


def name_of(file: Any) -> str:
    """Returns the name in another app's record of a file, if it has one."""
    names = (file.get(key) for key in ("name", "filename")) if isinstance(file, dict) else ()
    return next((name for name in names if isinstance(name, str)), "")


def text_budget() -> ImportBudget:
    return ImportBudget(limits.MAX_RECORD_BYTES, "characters, counting every version")


def as_ours(
    source: str, chat: Chat, left_out: Counter[str]
) -> tuple[dict[str, Any], list[tuple[dict[str, Any], Former]]]:
    """Returns the chat without its turns, and the turns."""
    left_out["files"] += sum(len(node.files) for node in chat.nodes)
    began = chat.created_at or min((n.at for n in chat.nodes if n.at), default=datetime.now(UTC))
    nodes, current_id = _kept(chat, left_out)
    children: dict[str | None, list[Node]] = defaultdict(list)
    for node in nodes.values():
        children[node.parent_id].append(node)
    for versions in children.values():
        if all(node.at for node in versions):  # The order of an object's keys means nothing.
            versions.sort(key=lambda node: node.at or began)
    turns, budget = [], text_budget()
    for end in nodes.values():
        after = children[end.id]
        # Each place where an answer ends makes a version, with its own copy of the question.
        if after and all(node.role == "assistant" for node in after):
            continue
        path = [end]
        while path[-1].role != "user":
            path.append(nodes[path[-1].parent_id or ""])
        budget.spend(sum(len(node.shown) + len(node.reasoning) + 100 for node in path))
        question, *answers = reversed(path)
        is_first = not answers or answers[0] is children[question.id][0]
        asked_at = (question.at if is_first else answers[0].at) or question.at or began
        answer = "\n\n".join(node.former for node in answers if node.former.strip())
        former = Former(question.former, answer, any(node.is_document for node in answers))
        turns.append((_turn(question, answers, asked_at), former))
    while children[current_id]:
        current_id = max(reversed(children[current_id]), key=lambda node: node.at or began).id
    title = " ".join(chat.title.split())[:MAX_TITLE_LENGTH]
    known_as = chat.id or repr([(node.id, node.former, node.at) for node in chat.nodes])
    digest = hashlib.sha256(known_as.encode(errors="replace")).hexdigest()
    head: dict[str, Any] = {
        "id": digest,
        "origin": f"{source}:{digest}",
        "title": title or (title_from(turns[0][1].question) if turns else ""),
        "place": chat.place,
        "created_at": began,
        "updated_at": chat.updated_at or max((n.at for n in chat.nodes if n.at), default=began),
        "leaf_id": current_id,
        "turns": [],
    }
    return head, turns


def _kept(chat: Chat, left_out: Counter[str]) -> tuple[dict[str, Node], str | None]:
    """Questions and answers, parents first, under new ids. Also the id of the one on show."""
    known = {node.id for node in chat.nodes}
    for node in chat.nodes:
        if node.parent_id and node.parent_id not in known:
            left_out["missing_parents"] += 1
        node.parent_id = node.parent_id if node.parent_id in known else None
    kept: dict[str, Node] = {}
    stand_ins: dict[str | None, str | None] = {None: None}
    for node in parents_first(chat.nodes, "message"):
        stand_ins[node.id] = parent_id = stand_ins[node.parent_id]
        if node.role == "assistant" and parent_id is None:
            parent_id = kept.setdefault("opening", Node("opening", None, "user")).id
        if node.role:
            stand_ins[node.id] = new_id = str(len(kept))
            kept[new_id] = replace(node, id=new_id, parent_id=parent_id)
    return kept, stand_ins.get(chat.current_id)


def _turn(question: Node, answers: list[Node], asked_at: datetime) -> dict[str, Any]:
    last = answers[-1] if answers else replace(question, ending="failed")
    ended_at = max(last.at or asked_at, asked_at)
    text = "\n\n".join(filter(None, (node.shown for node in answers)))
    reasoning = "\n\n".join(node.reasoning for node in answers if node.reasoning)
    state = "done" if last.ending == "length" else last.ending
    if state == "done" and not text:
        state = "failed"
    step = {
        "id": "answer",
        "kind": "model",
        "name": next((node.model[:200] for node in reversed(answers) if node.model), "unknown"),
        "state": state,
        "finish_reason": "length" if last.ending == "length" else "",
        "started_at": asked_at,
        "ended_at": ended_at,
        "sources": [source for node in answers for source in node.sources],
        "answer": {
            "text": text,
            "reasoning": reasoning,
            "state": "complete" if state == "done" else state,
            "created_at": ended_at,
        },
    }
    run = {
        "id": "run",
        "state": state,
        "created_at": asked_at,
        "ended_at": ended_at,
        "stop": {"reason": "user", "requested_at": ended_at} if state == "stopped" else None,
        "steps": [step] if text else [],
    }
    return {
        "id": last.id,
        "parent_id": question.parent_id,
        "text": question.shown if question.files else question.text,
        "created_at": asked_at,
        "runs": [run],
    }
