"""The API's bodies and replies."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    PlainSerializer,
)
from pydantic.alias_generators import to_camel

from agents import models
from agents.llm.events import storable
from agents.models.agent import MAX_DEPTH, MAX_ROUNDS, MAX_SECONDS
from agents.models.spending import MAX_TOKENS
from agents.runs import receipts
from agents.runs.sending import WhenBusy
from agents.runs.status import ComputeStatus
from agents.runs.text import MAX_CLIENT_ID_LENGTH, MAX_MESSAGE_LENGTH
from agents.runs.turns import Turn


class Schema(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, from_attributes=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> Any:
        """Enums are written out in place. By name, one `State` would stand for all the others."""
        described = handler(core)
        for field in handler.resolve_ref_schema(described).get("properties", {}).values():
            for part in (field, *field.get("anyOf", ())):
                if "$ref" in part and "enum" in (target := handler.resolve_ref_schema(part)):
                    del part["$ref"]
                    part |= {"type": target["type"], "enum": target["enum"]}
        return described


def _storable(text: str) -> str:
    if storable(text) != text:
        raise ValueError("must not hold a NUL character, or half of a surrogate pair")
    return text


Text = Annotated[str, AfterValidator(_storable)]
Partial = Literal["keep", "discard"]
# Written as a string, so that no client takes it for a float.
_AS_TEXT = PlainSerializer(lambda d: f"{d.normalize():f}", return_type=str)
Money = Annotated[Decimal, _AS_TEXT]
TokenLimit = Annotated[int | None, Field(ge=0, le=MAX_TOKENS)]
CostLimit = Annotated[Decimal, Field(ge=0, lt=10**9, decimal_places=6), _AS_TEXT] | None


class Error(Schema):
    error: str
    message: str


_ABSENT: Any = Field(default=None, exclude_if=lambda value: value is None)


class Limits(Schema):
    model_config = ConfigDict(extra="forbid")

    max_tokens: TokenLimit = _ABSENT
    max_cost: CostLimit = _ABSENT
    max_seconds: Annotated[float | None, Field(ge=0.001, le=MAX_SECONDS)] = _ABSENT
    max_rounds: int | None = Field(default=None, ge=1, le=MAX_ROUNDS)
    max_depth: int | None = Field(default=None, ge=0, le=MAX_DEPTH)


Names = Annotated[list[Annotated[Text, Field(max_length=100)]], Field(max_length=200)]


class Agent(Schema):
    id: str
    name: str
    description: str
    compute_status: ComputeStatus
    on_stop: str | None
    tools: list[str]
    delegates: list[str]
    groups: list[str]
    limits: Limits

    @classmethod
    def of(cls, agent: models.Agent, status: ComputeStatus) -> Self:
        return cls(
            id=agent.pk,
            name=agent.name,
            description=agent.description,
            compute_status=status,
            on_stop=agent.on_stop or None,
            tools=agent.tools,
            delegates=[delegate.pk for delegate in agent.delegates.all()],
            groups=[group.name for group in agent.groups.all()],
            limits=Limits.model_validate(agent),
        )


class AgentList(Schema):
    agents: list[Agent]


class NewConversation(Schema):
    agent_id: Text = Field(max_length=50)
    auto_title: bool = Field(False, description="Have the model write a title, in the first run.")


class Attachment(Schema):
    id: UUID
    name: str
    size: int
    image_type: str = Field(description="Empty for a document.")


class Member(Schema):
    user: str
    role: models.Member.Role


class Message(Schema):
    id: UUID
    run_id: UUID
    role: Literal["user", "assistant", "tool"]
    text: str
    reasoning: str = ""
    state: models.Message.State
    versions: list[UUID] = Field(
        default=[], description="A question's: the run of each of its versions."
    )
    author: str | None = Field(default=None, description="A question's.")
    files: list[Attachment] = Field(default=[], serialization_alias="attachments")

    @classmethod
    def all_in(cls, turn: Turn, owner: str) -> Iterator[Self]:
        question = turn.question
        extras = {"versions": turn.versions, "author": question.author or owner}
        yield cls.model_validate(
            {**vars(question), **extras, "files": list(question.attachments.all())}
        )
        answers = {answer.step_id: answer for answer in turn.answers}
        for step in turn.run.steps.all():
            if (answer := answers.get(step.pk)) and (answer.text or answer.reasoning):
                yield cls.model_validate({**vars(answer), "author": None})
            elif step.is_tool and step.ended_at and not step.parent_id:
                state = _RESULT_STATES.get(step.state, models.Message.State.STOPPED)
                yield cls(
                    id=step.pk, run_id=step.run_id, role="tool", text=step.result, state=state
                )


_RESULT_STATES: dict[str, models.Message.State] = {
    models.Step.State.DONE: models.Message.State.COMPLETE,
    models.Step.State.SKIPPED: models.Message.State.COMPLETE,
    models.Step.State.FAILED: models.Message.State.FAILED,
}


class Queued(Schema):
    run_id: UUID
    text: str


class Conversation(Schema):
    id: UUID
    agent_id: str
    title: str
    messages: list[Message]
    queue: list[Queued]
    owner: str
    members: list[Member]
    place: models.Filing.Place | None = None
    earlier: UUID | None = Field(default=None, description="Pass it as `before` for earlier turns.")

    @classmethod
    def of(
        cls,
        conversation: models.Conversation,
        turns: list[Turn],
        queue: Sequence[models.Run] = (),
        members: Sequence[models.Member] = (),
    ) -> Self:
        return cls(
            id=conversation.pk,
            agent_id=conversation.agent_id,
            title=conversation.title,
            messages=[
                message
                for turn in turns
                for message in Message.all_in(turn, conversation.owner.username)
            ],
            owner=conversation.owner.username,
            members=[
                Member.model_validate({"user": m.user.username, "role": m.role}) for m in members
            ],
            earlier=turns[0].question.pk if turns and turns[0].question.parent_id else None,
            queue=[Queued(run_id=run.pk, text=run.question.text) for run in queue],
        )


class Wording(Schema):
    # Lengths are checked further in, so that the page and the API refuse in the same words.
    text: str = Field(json_schema_extra={"minLength": 1, "maxLength": MAX_MESSAGE_LENGTH})


class NewMessage(Wording):
    client_id: str | None = Field(None, json_schema_extra={"maxLength": MAX_CLIENT_ID_LENGTH})
    attachments: list[UUID] = Field([], description="Ids from /api/attachments/upload.")
    when_busy: WhenBusy = "reject"
    on_disconnect: Literal["stop", "continue"] = "stop"


class Accepted(Schema):
    run_id: UUID


class RunError(Schema):
    code: str
    message: str


class Stop(Schema):
    by: str | None = Field(description="A username; null if the server stopped the run.")
    reason: models.Stop.Reason
    partial: models.Partial
    phase: str
    limit: str | None = Field(description="The limit that was met, such as `maxTokens`.")
    requested_at: datetime
    settled_at: datetime | None

    @classmethod
    def of(cls, stop: models.Stop) -> Self:
        by = stop.by and stop.by.username
        return cls.model_validate({**vars(stop), "by": by, "limit": stop.limit or None})


class Usage(Schema):
    prompt_tokens: int
    completion_tokens: int
    cost: str | None = Field(description="A decimal. Null if a model has no price.")
    source: Literal["reported", "estimated"]

    @classmethod
    def of(cls, spender: models.Run | models.Step) -> Self:
        return cls(
            prompt_tokens=spender.prompt_tokens,
            completion_tokens=spender.completion_tokens,
            cost=None if spender.cost is None else f"{spender.cost.normalize():f}",
            source="reported" if spender.usage_is_reported else "estimated",
        )


class Step(Schema):
    id: UUID
    parent_id: UUID | None
    agent_id: str
    kind: models.Step.Kind
    name: str
    state: models.Step.State
    arguments: str = Field(description="A tool call's, as the model wrote them.")
    result: str = Field(description="A tool's result, or what a nested agent wrote.")
    note: str
    finish_reason: str = Field(description="`length` if the token limit cut a model call short.")
    retry_at: datetime | None = Field(description="Set while it waits to be tried again.")
    place: int | None = Field(description="Set while it waits in its provider's queue.")
    is_inherited: bool = Field(description="Whether it is from the run that this one continues.")
    usage: Usage | None = Field(None, description="A model call's.")
    started_at: datetime
    ended_at: datetime | None

    @classmethod
    def of(cls, step: models.Step) -> Self:
        described = cls.model_validate(step)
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


class Run(Schema):
    id: UUID
    conversation_id: UUID
    agent_id: str
    state: models.Run.State
    continues_id: UUID | None
    error: RunError | None
    stop: Stop | None
    usage: Usage
    steps: list[Step]
    keep_running: bool = Field(description="Whether it goes on once no page is showing it.")
    truncated: bool = Field(description="Whether the token limit cut the answer short.")
    sources: list[Source]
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
            error=error if run.error_code else None,
            stop=Stop.of(run.stop) if hasattr(run, "stop") else None,
            usage=Usage.of(run),
            steps=[Step.of(step) for step in run.steps.all()],
            keep_running=not run.stop_if_abandoned,
            truncated=run.was_cut_short,
            sources=[Source(**source) for source in run.sources],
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
