"""A conversation, and the messages that are sent to it."""

from collections.abc import Iterator
from typing import Literal, Self
from uuid import UUID

from pydantic import Field

from agents import models
from agents.api.schemas.base import EffortName, NullIfBlank, Schema, Text, ToolNames, Username
from agents.api.schemas.runs import Rerun
from agents.runs.choosing import MAX_MODEL_ID_LENGTH, Pick
from agents.runs.sending import WhenBusy
from agents.runs.text import MAX_CLIENT_ID_LENGTH, MAX_MESSAGE_LENGTH
from agents.runs.turns import Turn


class NewConversation(Schema):
    agent_id: Text = Field(max_length=50)
    auto_title: bool = Field(False, description="Have the model write a title, in the first run.")
    tools: ToolNames = Field([], description="Names from /api/tools, to turn on for this chat.")
    project_id: str | None = Field(None, description="A project that the caller may use.")


class Attachment(Schema):
    id: UUID
    name: str
    size: int
    image_type: str = Field(description="Empty for a document.")
    notes: list[str] = Field(description="What was guessed or left out. The model is told too.")


class Member(Schema):
    user: Username
    role: models.Member.Role


class GroupShare(Schema):
    group: str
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
    is_automatic: bool = Field(
        default=False, description="Set on the empty question of a client's automatic step."
    )
    reruns: list[Rerun] = Field(default=[], description="A question's: those of its run.")
    model: str | None = Field(default=None, description="An answer's: the model that wrote it.")
    files: list[Attachment] = Field(default=[], serialization_alias="attachments")

    @classmethod
    def all_in(cls, turn: Turn, owner: str) -> Iterator[Self]:
        question = turn.question
        extras = {
            "versions": turn.versions,
            "author": question.author or owner,
            "reruns": turn.run.reruns or [],
        }
        yield cls.model_validate(
            {**vars(question), **extras, "files": list(question.attachments.all())}
        )
        answers = {answer.step_id: answer for answer in turn.answers}
        for step in turn.run.steps.all():
            if (answer := answers.get(step.pk)) and (answer.text or answer.reasoning):
                yield cls.model_validate({**vars(answer), "author": None, "model": step.model})
            elif step.state == models.Step.State.HANDED:
                continue  # Its result is yet to come.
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
    project_id: UUID | None = Field(description="Null for anybody who is outside its project.")
    title: str
    model: NullIfBlank = Field(description="The id of the one picked. Null: the agent's own.")
    effort: NullIfBlank
    tools: list[str] = Field(description="Those turned on for this chat, besides its agent's.")
    messages: list[Message]
    queue: list[Queued]
    owner: str
    members: list[Member]
    groups: list[GroupShare] = []
    place: models.Filing.Place | None = None
    earlier: UUID | None = Field(default=None, description="Pass it as `before` for earlier turns.")

    @classmethod
    def of(cls, chat: models.Conversation, **more: object) -> Self:
        lists: dict[str, object] = {"messages": [], "queue": [], "members": []}
        picked = chat.chosen_model_id if chat.chosen_model and not chat.agent.fixes_model else None
        related = {"owner": chat.owner.username, "model": picked, "project_id": None}
        return cls.model_validate(vars(chat) | related | lists | more)


class Wording(Schema):
    # Lengths are checked further in, so that the page and the API refuse in the same words.
    text: str = Field(json_schema_extra={"minLength": 1, "maxLength": MAX_MESSAGE_LENGTH})


class ModelOptions(Schema):
    """What is given stays with the chat. What is left out is as the chat has it."""

    model: str | None = Field(
        default=None,
        description="An id from /api/models. Empty: the agent's own.",
        json_schema_extra={"maxLength": MAX_MODEL_ID_LENGTH},
    )
    effort: EffortName | None = Field(default=None, description="Empty: the agent's own.")

    @property
    def pick(self) -> Pick:
        return Pick(self.model, self.effort)


class Edit(Wording, ModelOptions):
    attachments: list[UUID] | None = Field(
        None, description="Those of its files that stay, and new uploads. Left out, all stay."
    )


class NewMessage(Wording, ModelOptions):
    client_id: str | None = Field(None, json_schema_extra={"maxLength": MAX_CLIENT_ID_LENGTH})
    attachments: list[UUID] = Field([], description="Ids from /api/attachments/upload.")
    when_busy: WhenBusy = "reject"
    on_disconnect: Literal["stop", "continue"] = "stop"
    resumable: bool = Field(False, description="Go on after a shutdown or a lost worker.")
