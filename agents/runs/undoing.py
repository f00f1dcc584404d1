"""Undo takes a run's changes out of its threads' workspaces, and Redo puts them back."""

from dataclasses import dataclass
from itertools import dropwhile
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from agents.errors import Refusal
from agents.models import Conversation, Run
from agents.runs import admission
from agents.runs.threads import leaf_under
from agents.runs.turns import runs_on_thread
from agents.runs.versions import publish_change
from agents.wording import Wording
from agents.workspace.listing import ChangingRun, ThreadChanges
from agents.workspace.paths import clashes

MAX_NAMED = 5


@dataclass(frozen=True)
class Finding:
    """What stands in the way of an undo or a redo, at one version of its conversation."""

    version: int
    changed_later: list[str]


def look_into(user: User, run_id: object) -> Finding:
    """Does the reading for `set_undone`, which in a long chat is too slow for the writer."""
    run = Run.objects.joined_by(user).select_related("conversation").find(run_id)
    return Finding(run.conversation.version, changed_later(run))


@transaction.atomic
def set_undone(user: User, run_id: object, is_undone: bool, found: Finding | None = None) -> None:
    """Asking for what already holds changes nothing, so a request may be repeated."""
    run = admission.locked_run(user, run_id)
    if run.is_undone == is_undone:
        return
    admission.refuse_if_busy(run.conversation)
    if run.state == Run.State.HELD:
        raise Refusal(409, "still_held", "That message is still queued, so it has changed nothing.")
    is_current = found and found.version == run.conversation.version
    if paths := found.changed_later if found and is_current else changed_later(run):
        raise _later_changes(paths)
    Run.objects.filter(pk=run.pk).update(is_undone=is_undone)
    publish_change(run.conversation_id, run.question.run_id)


def changed_later(run: Run) -> list[str]:
    """Returns the run's paths that a later run on its thread has changed too, and not undone."""
    own = list(run.changes.values_list("path", flat=True))
    later = [each for each in _runs_from(run)[1:] if not each.is_undone] if own else []
    return clashes(own, {path for each in later for path in each.contents})


def _runs_from(run: Run) -> list[ChangingRun]:
    changes = ThreadChanges(run.conversation_id)
    thread = _thread_with(run.conversation, run)
    changing = (each for turn in thread for each in changes.runs_of_turn(turn))
    return list(dropwhile(lambda each: each.id != run.pk, changing))


def _thread_with(conversation: Conversation, run: Run) -> list[UUID]:
    """Returns the thread on show, or else the one that a switch to the run's turn would show."""
    shown = runs_on_thread(conversation)
    is_shown = run.question.run_id in shown
    return shown if is_shown else runs_on_thread(conversation, leaf=leaf_under(run))


def _later_changes(paths: list[str]) -> Refusal:
    names = ", ".join([*paths[:MAX_NAMED], *(["…"] if paths[MAX_NAMED:] else [])])
    message = Wording("A later answer also changed {names}. Undo that one first.", names=names)
    return Refusal(409, "later_changes", message)
