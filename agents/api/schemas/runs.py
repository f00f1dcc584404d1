"""A run with its steps and receipt, and the requests that stop one."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import Field

from agents import models
from agents.api.schemas.base import NullIfBlank, Partial, Schema, Username
from agents.api.schemas.check_ins import CheckIn
from agents.models import rerun
from agents.runs import check_ins, receipts
from agents.runs.unread import notes_of
from agents.tools.terminal import as_shown


class Accepted(Schema):
    run_id: UUID


class RunError(Schema):
    code: str
    message: str


class Stop(Schema):
    by: Username | None = Field(description="A username; null if the server stopped the run.")
    reason: models.Stop.Reason
    partial: models.Partial
    phase: str
    limit: NullIfBlank = Field(description="The limit that was met, such as `maxTokens`.")
    requested_at: datetime
    settled_at: datetime | None


class Usage(Schema):
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int = Field(description="A part of `promptTokens`.")
    reasoning_tokens: int = Field(description="A part of `completionTokens`.")
    cost: str | None = Field(description="A decimal. Null if a model has no price.")
    source: Literal["reported", "estimated"]

    @classmethod
    def of(cls, spender: models.Run | models.Step) -> Self:
        return cls(
            prompt_tokens=spender.prompt_tokens,
            completion_tokens=spender.completion_tokens,
            cached_tokens=spender.cached_tokens,
            reasoning_tokens=spender.reasoning_tokens,
            cost=None if spender.cost is None else f"{spender.cost.normalize():f}",
            source="reported" if spender.usage_is_reported else "estimated",
        )


class Step(Schema):
    id: UUID
    parent_id: UUID | None
    agent_id: str
    kind: models.Step.Kind
    name: str
    model: str | None = Field(None, description="A model call's: the name of its model.")
    state: models.Step.State
    arguments: str = Field(description="A tool call's, as the model wrote them.")
    result: str = Field(description="A tool's result, or what a nested agent wrote.")
    output: str = Field("", description="What a tool showed while it ran. No model is sent it.")
    note: str
    finish_reason: str = Field(description="`length` if the token limit cut a model call short.")
    retry_at: datetime | None = Field(description="Set while it waits to be tried again.")
    place: int | None = Field(description="Set while it waits in its provider's queue.")
    reading_percent: int | None = Field(
        None, description="Set while a slow llama.cpp reads the prompt: how much it has read."
    )
    question_id: UUID | None = Field(description="Set while it waits for the answer to a question.")
    is_inherited: bool = Field(description="Whether it is from the run that this one continues.")
    is_clients: bool = Field(description="Whether a client of /v1 makes this call itself.")
    is_for_summary: bool = Field(description="Whether it summarises the chat's oldest part.")
    usage: Usage | None = Field(None, description="A model call's.")
    started_at: datetime
    ended_at: datetime | None

    @classmethod
    def of(cls, step: models.Step) -> Self:
        described = cls.model_validate(step)
        described.output = as_shown(step.output)
        described.usage = None if step.is_tool or step.is_inherited else Usage.of(step)
        return described


class Source(Schema):
    title: str
    url: str


class ReceiptLine(Schema):
    id: UUID
    name: str
    outcome: receipts.Outcome
    ended_after_ms: float | None
    acted: bool = Field(description="Whether the tool had been set going.")
    read_only: bool


class HangUp(Schema):
    provider: str
    capacity: Literal["freed", "kept", "unknown"]
    billing: Literal["continues", "unknown"]
    statement: str


class Receipt(Schema):
    by: str | None
    reason: str
    settled_after_ms: float
    acted: list[str] = Field(description="The names of the tools that had been set going.")
    steps: list[ReceiptLine]
    providers: list[HangUp]

    @classmethod
    def of(cls, receipt: receipts.Receipt) -> Self:
        return cls(
            by=receipt.stop.by.username if receipt.stop.by else None,
            reason=receipt.stop.reason,
            settled_after_ms=receipt.settled_after_ms,
            acted=receipt.acted,
            providers=[HangUp.model_validate(hang_up) for hang_up in receipt.hang_ups],
            steps=[ReceiptLine.model_validate(vars(li.step) | vars(li)) for li in receipt.lines],
        )


class Change(Schema):
    path: str
    change: models.FileChange.Kind


class Rerun(Schema):
    action: rerun.Rerun
    by: str = Field(description="A username.")


class Note(Schema):
    id: UUID
    author: str = Field(description="A username.")
    text: str
    step_id: UUID | None = Field(description="For a redirect, the `delegate` call.")
    model: str | None = Field(description="The id of the model that a redirect picked.")
    read_by_step_id: UUID | None = Field(description="The model call that read it. Null: unread.")
    created_at: datetime

    @classmethod
    def all_in(cls, run: models.Run) -> list[Self]:
        calls: dict[int | None, UUID] = {step.position: step.pk for step in run.all_steps}
        readers = {note["id"]: step.pk for step in run.all_steps for note in step.read_notes}
        return [
            cls.model_validate(
                {
                    **note,
                    "step_id": calls.get(note["call"]),
                    "read_by_step_id": readers.get(note["id"]),
                }
            )
            for note in notes_of(run)
        ]


class Run(Schema):
    id: UUID
    conversation_id: UUID
    agent_id: str
    state: models.Run.State
    continues_id: UUID | None
    continued_by_id: UUID | None = Field(description="The run that took over from it by itself.")
    loop_id: UUID | None = Field(description="For a client of /v1, the first run of its loop.")
    reruns: list[Rerun] = Field(description="Who had its turn answered again, in order.")
    error: RunError | None
    stop: Stop | None
    usage: Usage
    steps: list[Step]
    notes: list[Note] = Field([], description="What people have told it, redirects included.")
    check_ins: list[CheckIn] = Field([], description="Those that wait for its sender's answer.")
    keep_running: bool = Field(description="Whether it goes on once no page is showing it.")
    truncated: bool = Field(description="Whether the token limit cut the answer short.")
    sources: list[Source]
    changes: list[Change] = Field(description="What it did to the workspace's files.")
    is_undone: bool
    receipt: Receipt | None

    @classmethod
    def of(cls, run: models.Run) -> Self:
        error = RunError(code=run.error_code, message=run.error_message)
        return cls(
            id=run.pk,
            conversation_id=run.conversation_id,
            agent_id=run.agent_id,
            state=models.Run.State("queued" if run.state == "running" and run.place else run.state),
            continues_id=run.continues_id,
            continued_by_id=run.resumed_by_id,
            loop_id=run.loop_id,
            reruns=run.reruns or [],
            error=error if run.error_code else None,
            stop=getattr(run, "stop", None),
            usage=Usage.of(run),
            steps=[Step.of(step) for step in run.steps.all()],
            notes=Note.all_in(run),
            check_ins=[CheckIn.of(each) for each in check_ins.open_in(run)],
            keep_running=not run.stop_if_abandoned,
            truncated=run.was_cut_short,
            sources=[Source(**source) for source in run.sources],
            changes=[Change(path=each.path, change=each.change) for each in run.file_changes],
            is_undone=run.is_undone,
            receipt=Receipt.of(receipt) if (receipt := receipts.receipt_of(run)) else None,
        )


class StopOptions(Schema):
    partial: Partial | None = None


class AbortOptions(StopOptions):
    scope: Literal["mine", "all"] = "mine"


class StopResult(Schema):
    ok: bool = True
    aborted: bool = Field(description="Whether it was this request that stopped the run.")
    run: Run


class AbortResult(Schema):
    ok: bool = True
    agent_id: str
    aborted: bool
    run_ids: list[UUID]
