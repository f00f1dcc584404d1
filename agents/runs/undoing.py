"""Undo takes a run's changes out of its threads' workspaces, and Redo puts them back."""

from dataclasses import dataclass
from itertools import takewhile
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
from agents.workspace.listing import ChangingRun, ThreadChanges, listing_of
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
    if paths := rivals.not_as_found:
        message = Wording(
            "An earlier answer's changes to {names} have been undone or redone since. "
            "Take that back first.",
            names=_named(paths),
        )
        raise Refusal(409, "earlier_changes", message)
    Run.objects.filter(pk=run.pk).update(is_undone=is_undone)
    publish_change(run.conversation_id, run.question.run_id)


def _rivals_of(run: Run) -> Rivals:
    if not (paths := list(run.changes.values_list("path", flat=True))):
        return Rivals(run.conversation.version, [], [])
    thread = _thread_with(run.conversation, run)
    changes = ThreadChanges(run.conversation_id)
    runs = [each for turn in thread for each in changes.runs_of_turn(turn)]
    earlier = list(takewhile(lambda each: each.id != run.pk, runs))
    later = runs[len(earlier) + 1 :]
    changed_later = {path for each in later if not each.is_undone for path in each.contents}
    not_as_found = _not_as_found(run, thread, earlier) if run.is_undone else []
    return Rivals(run.conversation.version, clashes(paths, changed_later), not_as_found)


def _not_as_found(run: Run, thread: list[UUID], earlier: list[ChangingRun]) -> list[str]:
    """What the thread neither had nor made came from a project, and no undo bears on that."""
    listing = listing_of(run.conversation_id, thread)
    now = {path: file.content.digest for path, file in listing.files.items()}
    found = dict(run.changes.values_list("path", "digest_before"))
    made = {(path, new.digest) for each in earlier for path, new in each.contents.items() if new}
    altered = [
        path
        for path, digest in found.items()
        if now.get(path, "") != digest and (path in listing.origins or (path, digest) in made)
    ]
    return altered + clashes(now.keys() - found.keys(), found)


def _thread_with(conversation: Conversation, run: Run) -> list[UUID]:
    """Returns the thread on show, or else the one that a switch to the run's turn would show."""
    shown = runs_on_thread(conversation)
    is_shown = run.question.run_id in shown
    return shown if is_shown else runs_on_thread(conversation, leaf=leaf_under(run))


def _named(paths: list[str]) -> str:
    return ", ".join([*paths[:MAX_NAMED], *(["…"] if paths[MAX_NAMED:] else [])])
