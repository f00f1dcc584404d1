"""Format 1. Every import is checked against it, and every export takes its fields from it."""

from base64 import b64decode
from datetime import UTC, datetime
from decimal import Decimal
from operator import not_
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, PlainSerializer
from pydantic.alias_generators import to_camel

from agents.errors import ToolError
from agents.runs.unread import MAX_NOTE_LENGTH, MAX_UNREAD
from agents.workspace.paths import check_path

NAME = "stopproject"
VERSION = 1
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def _in_the_past(moment: datetime) -> datetime:
    """Keeps a time out of the future, where later messages would be listed before it."""
    return min(max(moment, EPOCH), datetime.now(UTC)).astimezone(UTC)


def _within_a_workspace(path: str) -> str:
    try:
        return check_path(path)
    except ToolError as error:
        raise ValueError(str(error).removesuffix(".")) from None


Moment = Annotated[AwareDatetime, AfterValidator(_in_the_past)]
Name = Annotated[str, Field(max_length=200)]
Code = Annotated[str, Field(max_length=50)]
Username = Annotated[str, Field(max_length=150)]
Tokens = Annotated[int, Field(ge=0, lt=2**31)]
Price = Annotated[Decimal, Field(ge=0, le=Decimal("999999.999999999"))]
Cost = Annotated[Decimal, Field(ge=0, le=999_999_999_999)]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Base64 = Annotated[bytes, AfterValidator(lambda data: b64decode(data, validate=True))]
WorkspacePath = Annotated[str, AfterValidator(_within_a_workspace)]


class Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class Answer(Part):
    text: str
    reasoning: str = ""
    state: Literal["streaming", "complete", "stopped", "failed"] = "complete"
    created_at: Moment


class Source(Part):
    title: str
    url: str = ""
    passage: str = Field("", exclude_if=not_)
    is_used: bool = Field(False, exclude_if=not_)


class Image(Part):
    path: WorkspacePath
    digest: Digest
    size: Annotated[int, Field(ge=0, lt=2**63)]


class Note(Part):
    id: Annotated[UUID, PlainSerializer(str)]
    author: Username = ""
    text: Annotated[str, Field(max_length=MAX_NOTE_LENGTH)]
    # For a redirect: the index of its `delegate` call among the run's steps, and any model.
    call: Tokens | None = None
    model: Annotated[str, Field(max_length=301)] | None = None
    created_at: Annotated[Moment, PlainSerializer(datetime.isoformat)]


class Step(Part):
    id: Name
    parent_id: Name | None = None
    kind: Literal["model", "tool"]
    name: Name
    state: Literal[
        "queued",
        "awaiting_approval",
        "running",
        "done",
        "failed",
        "stopped",
        "skipped",
        "unconfirmed",
    ]
    agent_id: Code = ""
    result: str = ""
    note: str = ""
    started_at: Moment
    ended_at: Moment | None = None
    is_inherited: bool = False
    is_for_title: bool = False
    is_for_summary: bool = False
    # For a summary: the last run of an earlier turn that it covers, and how many rounds of its own.
    summarised_run: Name | None = None
    summarised_rounds: Tokens = 0
    is_seamless: bool = False
    finish_reason: Code = ""
    prompt_tokens: Tokens = 0
    completion_tokens: Tokens = 0
    cached_tokens: Tokens = 0
    cache_write_tokens: Tokens = 0
    reasoning_tokens: Tokens = 0
    usage_is_reported: bool = False
    input_price: Price | None = None
    output_price: Price | None = None
    cost: Cost | None = None
    replay: dict[str, Any] = {}
    # Whether a client of /v1 was to make the call. One with no result yet is `unconfirmed`.
    is_clients: bool = Field(False, exclude_if=not_)
    call_id: Name = ""
    arguments: str = ""
    delegate_id: Code | None = None
    decision: Literal["", "approved", "denied", "skipped"] = ""
    read_only: bool = False
    is_undoable: bool = Field(False, exclude_if=not_)
    acted: bool = False
    output: str = Field("", exclude_if=not_)
    sources: list[Source] = []
    images: list[Image] = Field([], exclude_if=not_)
    read_notes: list[Note] = Field([], max_length=MAX_UNREAD, exclude_if=not_)
    answer: Answer | None = None


class Stop(Part):
    reason: Literal["user", "admin", "disconnected", "budget", "timeout", "shutdown"]
    partial: Literal["keep", "discard"] = "keep"
    phase: Literal[
        "", "streaming", "waiting", "tool", "retrying", "queued", "approval", "between_steps"
    ] = ""
    limit: Annotated[str, Field(max_length=20)] = ""
    limit_words: Name = ""
    requested_at: Moment
    settled_at: Moment | None = None
    by: Username | None = None


class Change(Part):
    path: WorkspacePath
    # None means that there was no file.
    before: Digest | None
    after: Digest | None


class Run(Part):
    id: Name
    continues_id: Name | None = None
    # Whether it took over by itself, after a restart, from the run that it continues.
    is_resumption: bool = Field(False, exclude_if=not_)
    state: Literal["held", "queued", "running", "stopping", "stopped", "done", "failed"]
    agent_id: Code = ""
    wraps_up: bool = False
    error_code: Code = ""
    error_message: str = ""
    created_at: Moment
    ended_at: Moment | None = None
    stop: Stop | None = None
    steps: list[Step] = []
    changes: list[Change] = Field([], exclude_if=not_)
    is_undone: bool = Field(False, exclude_if=not_)
    unread_notes: list[Note] = Field([], max_length=MAX_UNREAD, exclude_if=not_)

    @property
    def awaits_client(self) -> bool:
        return self.state == "done" and any(step.is_clients for step in self.steps)


class Turn(Part):
    id: Name
    parent_id: Name | None = None
    text: str
    # Whether a client of /v1 sent only its tools' results, so that it goes on with its parent.
    is_automatic: bool = Field(False, exclude_if=not_)
    author: Username = ""
    created_at: Moment
    attachment_ids: list[Name] = []
    # The runs before the last were retried or continued.
    runs: Annotated[list[Run], Field(min_length=1)]


class Attachment(Part):
    id: Name
    name: Annotated[str, Field(max_length=255)]
    image_type: Literal["", "image/png", "image/jpeg", "image/gif", "image/webp"] = ""
    text: str = ""
    notes: list[str] = []
    data: Base64 | None


class Piece(Part):
    """Some of a workspace file's bytes. The pieces with one digest follow one another."""

    digest: Digest
    data: Base64


class Said(Part):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[dict[str, Any]]


class Conversation(Part):
    id: Annotated[str, Field(min_length=1, max_length=100)]
    origin: Annotated[str, Field(max_length=150)] = ""
    title: Name = ""
    agent_id: Code = ""
    project_id: UUID | None = Field(None, exclude_if=not_)
    model: Annotated[str, Field(max_length=301)] = ""
    effort: Literal["", "none", "minimal", "low", "medium", "high", "xhigh", "max"] = ""
    place: Literal["pinned", "archived"] | None = None
    preamble: list[Said] = []
    created_at: Moment
    updated_at: Moment
    leaf_id: Name | None = None
    turns: list[Turn]
    attachments: list[Attachment] = []
    contents: list[Piece] = Field([], exclude_if=not_)
