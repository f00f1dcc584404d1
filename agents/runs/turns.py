"""A conversation's thread as turns: a question, its run, and what that run answered."""

from dataclasses import dataclass, field
from uuid import UUID

from django.db import connection
from django.db.models import prefetch_related_objects

from agents.models import Block, Conversation, Message, Run
from agents.models.base import for_sql
from agents.runs.details import add_steps
from agents.runs.pieces import add_saved_text
from agents.runs.progress import Draft
from agents.runs.rounds import drafts_of

# Under the number of parameters that SQLite takes.
BATCH = 900

_LEAF = "SELECT leaf_id FROM agents_conversation WHERE id = %s"
_GIVEN = "%s"
_BEFORE = "SELECT parent_id FROM agents_message WHERE conversation_id = %s AND id = %s"
# Upwards from a message, counting questions, so that the cost is that of the turns asked for.
_WALK = """
    WITH RECURSIVE path (parent_id, run_id, role, asked) AS (
        SELECT parent_id, run_id, role, CAST(role = 'user' AS integer)
        FROM agents_message WHERE id = ({})
        UNION ALL
        SELECT up.parent_id, up.run_id, up.role, asked + CAST(up.role = 'user' AS integer)
        FROM path JOIN agents_message AS up ON up.id = path.parent_id WHERE asked < %s
    )
    SELECT run.id FROM path JOIN agents_run AS run ON run.id = path.run_id
    WHERE path.role = 'user' AND run.version > %s ORDER BY asked DESC
"""


@dataclass
class Turn:
    question: Message
    run: Run
    answers: list[Message] = field(default_factory=list)
    # The runs of its versions, its own among them. Filled in by branching.add_versions.
    versions: list[UUID] = field(default_factory=list)
    # Set for a page, if a stop has blocked a client's loop at this run.
    block: Block | None = None

    @property
    def is_clients_to_repeat(self) -> bool:
        """Says whether asking again would need the tools or the schema that only its client has."""
        return self.question.is_automatic or self.run.needs_whole_answer

    @property
    def neighbours(self) -> tuple[UUID | None, int, UUID | None]:
        """The version before, this one's number, and the version after."""
        padded = [None, *self.versions, None]
        number = padded.index(self.run.pk) if self.run.pk in padded else 1
        return padded[number - 1], number, padded[number + 1]

    @property
    def drafts(self) -> list[Draft]:
        return drafts_of(self.run.all_steps, self.answers)


def turns_of(
    conversation: Conversation,
    *,
    since_version: int = 0,
    last: int | None = None,
    before: UUID | None = None,
) -> list[Turn]:
    """Of the `last` turns before a question, or before the end, those that have changed."""
    return turns_with(runs_on_thread(conversation, since_version, last, before))


def turns_with(run_ids: list[UUID]) -> list[Turn]:
    turns = []
    for start in range(0, len(run_ids), BATCH):
        turns += turns_by_run(run_ids[start : start + BATCH])
    return turns


def changed_turns(conversation: Conversation, since_version: int) -> list[Turn]:
    """Returns the turns that have changed. Mostly that is only the last, which needs no walk."""
    runs = conversation.runs.filter(version__gt=since_version)
    changed = list(runs.values_list("pk", flat=True))
    if not changed:
        return []
    if changed == runs_on_thread(conversation, last=1):
        return turns_by_run(changed)
    return turns_of(conversation, since_version=since_version)


def runs_on_thread(
    conversation: Conversation,
    since_version: int = 0,
    last: int | None = None,
    before: UUID | None = None,
    *,
    leaf: UUID | None = None,
) -> list[UUID]:
    """The thread is the one on show, unless `before` or `leaf` names a message of another."""
    end = _BEFORE if before else _GIVEN if leaf else _LEAF
    ids = [conversation.pk, before] if before else [leaf or conversation.pk]
    parameters = [*map(for_sql, ids), last or 2**31 - 1, since_version]
    with connection.cursor() as cursor:
        cursor.execute(_WALK.format(end), parameters)
        return [UUID(str(run_id)) for [run_id] in cursor.fetchall()]


def turns_by_run(run_ids: list[UUID]) -> list[Turn]:
    # Runs before messages: an answer may then be newer than its run, but never older.
    runs = Run.objects.select_related("stop__by").in_bulk(run_ids)
    add_steps(list(runs.values()))
    messages = list(Message.objects.filter(run__in=run_ids))
    add_saved_text([s for run in runs.values() if run.is_live for s in run.steps.all()], messages)
    questions = {m.run_id: m for m in messages if m.role == Message.Role.USER}
    prefetch_related_objects(list(questions.values()), "attachments")
    turns = {pk: Turn(questions[pk], runs[pk]) for pk in run_ids if pk in questions and pk in runs}
    for message in messages:
        if message.role == Message.Role.ASSISTANT and message.run_id in turns:
            turns[message.run_id].answers.append(message)
    return list(turns.values())
