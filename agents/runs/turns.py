"""A conversation's thread as turns: a question, its run, and what that run answered."""

from dataclasses import dataclass, field
from uuid import UUID

from agents.models import Conversation, Message, Run
from agents.runs.progress import Draft
from agents.runs.rounds import drafts_of


@dataclass
class Turn:
    question: Message
    run: Run
    answers: list[Message] = field(default_factory=list)
    # The runs of its versions, its own among them. Filled in by branching.add_versions.
    versions: list[UUID] = field(default_factory=list)

    @property
    def neighbours(self) -> tuple[UUID | None, int, UUID | None]:
        """The version before, this one's number, and the version after."""
        padded = [None, *self.versions, None]
        number = padded.index(self.run.pk) if self.run.pk in padded else 1
        return padded[number - 1], number, padded[number + 1]

    @property
    def drafts(self) -> list[Draft]:
        return drafts_of(self.run.steps.all(), self.answers)


def turns_of(conversation: Conversation, *, since_version: int = 0) -> list[Turn]:
    changed = Run.objects.filter(conversation=conversation, version__gt=since_version)
    # Runs before messages: an answer may then be newer than its run, but never older.
    runs = {run.pk: run for run in changed.with_details()}
    turns: list[Turn] = []
    for message in conversation.thread():
        if run := runs.get(message.run_id):
            if message.role == Message.Role.USER:
                turns.append(Turn(message, run))
            else:
                turns[-1].answers.append(message)
    return turns
