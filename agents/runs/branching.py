"""Versions of a turn. Each is a question of its own, beside the first, with its own thread."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from agents.errors import Refusal
from agents.models import Conversation, Message, Run
from agents.models.rerun import Rerun
from agents.runs import admission
from agents.runs.admission import Start
from agents.runs.archive import bring_back
from agents.runs.attaching import attach
from agents.runs.text import MAX_MESSAGE_LENGTH, check_text
from agents.runs.threads import leaf_under as leaf_under
from agents.runs.turns import BATCH, Turn
from agents.runs.versions import publish_change, redrawn


@dataclass(frozen=True)
class Revise(Start):
    """Edits a question, or with no text regenerates its answer."""

    run_id: object
    text: str | None = None
    stop_if_abandoned: bool = False
    # Those of the question's files that stay, and new uploads. With None, all stay.
    attachments: Sequence[UUID] | None = None

    def __post_init__(self) -> None:
        check_text(self.text or "", "The message", MAX_MESSAGE_LENGTH, required=False)
        admission.check_file_count(self.attachments or ())

    @transaction.atomic
    def accept(self, worker: UUID) -> Run:
        first = _turn_at_rest(self.user, self.run_id).question
        had = set(first.attachments.values_list("pk", flat=True))
        files = had if self.attachments is None else set(self.attachments)
        if self.text is not None:
            check_text(self.text, "The message", MAX_MESSAGE_LENGTH, required=not files)
        author = first.author or first.conversation.owner.username
        question = Message(
            conversation=first.conversation,
            parent_id=first.parent_id,
            role=Message.Role.USER,
            text=first.text if self.text is None else self.text,
            author=author if self.text is None else "",
            is_automatic=first.is_automatic and self.text is None,
        )
        run = Run(user=self.user, worker=worker, stop_if_abandoned=self.stop_if_abandoned)
        run.token, run.is_resumable = self.token, self.resumable
        is_edit = self.text is not None
        run.reruns = (Rerun.EDITED if is_edit else Rerun.REGENERATED).by(self.user.username)
        if is_edit:
            bring_back(first.conversation_id)
        leave_thread(first.conversation)
        admission.enter(run, question, self.pick, **redrawn())
        if added := [pk for pk in self.attachments or () if pk not in had]:
            attach(self.user, question, added)
        question.attachments.add(*first.attachments.filter(pk__in=files))
        return run


@transaction.atomic
def select(user: User, run_id: object, found: tuple[int, UUID] | None = None) -> UUID:
    """Shows this version, with the thread that it was left on. Returns its conversation's id.

    `found` is from `find_leaf`, and is used unless the conversation has changed since.
    """
    run = _turn_at_rest(user, run_id)
    leaf = found[1] if found and found[0] == run.conversation.version else leaf_under(run)
    if leaf != run.conversation.leaf_id:
        leave_thread(run.conversation)
    publish_change(run.conversation_id, leaf=leaf, **redrawn())
    return run.conversation_id


def find_leaf(user: User, run_id: object) -> tuple[int, UUID]:
    """Does the reading for `select`, which in a long chat is too slow for the writer."""
    run = Run.objects.joined_by(user).select_related("conversation").find(run_id)
    return run.conversation.version, leaf_under(run)


def add_versions(conversation: Conversation, turns: list[Turn]) -> None:
    questions = Message.objects.filter(role=Message.Role.USER).exclude(run__state=Run.State.HELD)
    siblings: dict[UUID | None, list[UUID]] = defaultdict(list)
    for start in range(0, len(turns), BATCH):
        parents = [turn.question.parent_id for turn in turns[start : start + BATCH]]
        firsts = Q(conversation=conversation, parent=None) if None in parents else Q()
        beside = questions.filter(Q(parent__in=[*filter(None, parents)]) | firsts)
        for parent_id, run_id in beside.values_list("parent", "run"):
            siblings[parent_id].append(run_id)
    for turn in turns:
        turn.versions = siblings[turn.question.parent_id]


def leave_thread(conversation: Conversation) -> None:
    if conversation.leaf_id:
        Message.objects.filter(pk=conversation.leaf_id).update(left_at=timezone.now())
    # The queue was written for this thread, so no other's answer sends it.
    Run.objects.held_in(conversation.pk).update(is_set_aside=True)


def _turn_at_rest(user: User, run_id: object) -> Run:
    run = admission.locked_run(user, run_id)
    admission.refuse_if_busy(run.conversation)
    if run.state == Run.State.HELD:
        raise Refusal(409, "still_held", "That message is still queued, so it has no versions.")
    return run
