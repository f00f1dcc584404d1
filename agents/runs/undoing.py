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
from agents.workspace.listing import ThreadChanges, listing_of
from agents.workspace.paths import clashes

MAX_NAMED = 5


@dataclass(frozen=True)
class Rivals:
    """The paths that a run shares with other runs of its thread, at one version of its chat."""

    version: int
    changed_later: list[str]
    # For an undone run: those that are no longer as it found them.
    not_as_found: list[str]


def look_into(user: User, run_id: object) -> Rivals:
    """Does the reading for `set_undone`, which in a long chat is too slow for the writer."""
    return _rivals_of(Run.objects.joined_by(user).select_related("conversation").find(run_id))


@transaction.atomic
def set_undone(user: User, run_id: object, is_undone: bool, found: Rivals | None = None) -> None:
    """Asking for what already holds changes nothing, so a request may be repeated."""
    run = admission.locked_run(user, run_id)
    if run.is_undone == is_undone:
        return
    admission.refuse_if_busy(run.conversation)
    if run.state == Run.State.HELD:
        raise Refusal(409, "still_held", "That message is still queued, so it has changed nothing.")
    rivals = found if found and found.version == run.conversation.version else _rivals_of(run)
    if paths := rivals.changed_later:
        message = Wording(
            "A later answer also changed {names}. Undo that one first.", names=_named(paths)
        )
        raise Refusal(409, "later_changes", message)
    if not is_undone and (paths := rivals.not_as_found):
        message = Wording(
            "An earlier answer's changes to {names} have been undone or redone since. "
            "Take that back first.",
            names=_named(paths),
        )
        raise Refusal(409, "earlier_changes", message)
    Run.objects.filter(pk=run.pk).update(is_undone=is_undone)
    publish_change(run.conversation_id, run.question.run_id)


def _rivals_of(run: Run) -> Rivals:
    if not (own := list(run.changes.all())):
        return Rivals(run.conversation.version, [], [])
    thread = _thread_with(run.conversation, run)
    changes = ThreadChanges(run.conversation_id)
    runs = (each for turn in thread for each in changes.runs_of_turn(turn))
    later = list(dropwhile(lambda each: each.id != run.pk, runs))[1:]
    changed_later = {path for each in later if not each.is_undone for path in each.contents}
    files = listing_of(run.conversation_id, thread).files
    found_now = {path: file.content for path, file in files.items()}
    paths = {change.path for change in own}
    altered = [change.path for change in own if found_now.get(change.path) != change.before]
    in_the_way = clashes(files.keys() - paths, paths)
    return Rivals(run.conversation.version, clashes(paths, changed_later), altered + in_the_way)


def _thread_with(conversation: Conversation, run: Run) -> list[UUID]:
    """Returns the thread on show, or else the one that a switch to the run's turn would show."""
    shown = runs_on_thread(conversation)
    is_shown = run.question.run_id in shown
    return shown if is_shown else runs_on_thread(conversation, leaf=leaf_under(run))


def _named(paths: list[str]) -> str:
    return ", ".join([*paths[:MAX_NAMED], *(["…"] if paths[MAX_NAMED:] else [])])
