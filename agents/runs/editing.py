"""Changes that people make to a conversation, other than sending and stopping."""

from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from agents.errors import Refusal
from agents.models import Conversation, FileChange, Message, Partial, Run, Step, Stop
from agents.runs.resuming import first_to_latest, locked_latest
from agents.runs.text import MAX_TITLE_LENGTH, check_text, title_from
from agents.runs.undoing import set_undone
from agents.runs.versions import publish_change, tell_members


@transaction.atomic
def rename(user: User, conversation_id: object, title: str) -> None:
    conversation = Conversation.objects.owned_by(user).find(conversation_id)
    title = check_text(" ".join(title.split()), "The title", MAX_TITLE_LENGTH)
    publish_change(conversation.pk, title=title, wants_title=False)


@transaction.atomic
def set_models_title(conversation_id: UUID, title: str) -> None:
    """Sets the model's title, unless a person has set one. The status socket carries it."""
    untitled = Conversation.objects.filter(pk=conversation_id, wants_title=True)
    if untitled.update(wants_title=False, title=title_from(title) if title else F("title")):
        tell_members(conversation_id)


@transaction.atomic
def discard_answer(user: User, run_id: object) -> None:
    """Undoes its changes too, or else is refused as that undo is."""
    run = locked_latest(user, run_id)
    if run.state != Run.State.STOPPED:
        raise Refusal(409, "not_stopped", "Only a stopped answer can be discarded.")
    for pk in _with_those_it_continues(run):
        if FileChange.objects.filter(run=pk).exists():
            set_undone(user, pk, is_undone=True)
    remove_answers(run)
    Stop.objects.filter(run=run).update(partial=Partial.DISCARD)
    publish_change(run.conversation_id, run.pk)


@transaction.atomic
def set_keep_running(user: User, run_id: UUID, keep_running: bool) -> None:
    run = locked_latest(user, run_id)
    still_live = Run.objects.live().filter(pk=run.pk)
    if still_live.update(stop_if_abandoned=not keep_running, watched_at=timezone.now()):
        publish_change(run.conversation_id, run.pk)


def discard_own_work(run: Run) -> None:
    """Removes its answer and undoes its changes, back to where a person last set it going."""
    remove_answers(run, with_inherited=False)
    chain = [each.pk for each in first_to_latest(run)]
    Run.objects.filter(pk__in=chain, changes__isnull=False).update(is_undone=True)


def remove_answers(run: Run, *, with_inherited: bool = True) -> None:
    """Removes what the run's agent wrote, and what nested agents left unfinished. Results stay."""
    chain = first_to_latest(run)
    if with_inherited:
        steps = Step.objects.filter(run__in=_with_those_it_continues(run))
    else:
        inherited = chain[0].steps.filter(is_inherited=True).values("position")
        steps = Step.objects.filter(run__in=chain).exclude(position__in=inherited)
    remove_messages(Message.objects.filter(run=run, step__in=steps))
    calls = steps.filter(kind=Step.Kind.MODEL)
    calls.update(replay={})  # It holds reasoning.
    calls.exclude(state=Step.State.DONE).update(result="")
    _retire_summaries_of(chain[0])


def _retire_summaries_of(run: Run) -> None:
    """They may quote what was removed, so they are erased, and made again when next needed."""
    # A run that was queued may be older than the one that it follows.
    since = Run.objects.filter(conversation=run.conversation_id).exclude(
        ended_at__lt=run.created_at
    )
    summaries = Step.objects.filter(run__in=since, parent=None, is_for_summary=True)
    summaries.filter(Q(summarised_run=None) | Q(summarised_run__in=since.values("pk"))).update(
        result="", summarised_run=None, summarised_rounds=0
    )


def _with_those_it_continues(run: Run) -> list[UUID]:
    continued = dict(Run.objects.filter(question=run.question_id).values_list("pk", "continues_id"))
    chain = [run.pk]
    while earlier := continued.get(chain[-1]):
        chain.append(earlier)
    return chain


def remove_messages(answers: QuerySet[Message]) -> None:
    """Deletes answers that follow one another, and joins the thread around them."""
    before = answers.order_by("step__position").values_list("parent", flat=True).first()
    if before:
        Message.objects.filter(parent__in=answers).exclude(pk__in=answers).update(parent=before)
        Conversation.objects.filter(leaf__in=answers).update(leaf=before)
        answers.only("pk").delete()
