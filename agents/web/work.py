"""What the page shows of a run's work, whether it is stored or live."""

from typing import Any

from django.contrib.auth.models import User

from agents.connections.notes import servers_to_connect
from agents.models import FileChange, Run, Step
from agents.runs.progress import Draft
from agents.runs.rounds import opening_summaries, rounds_of, written_by
from agents.web.shown_work import ShownWork as ShownWork
from agents.wording import lines_of

MAX_THUMBNAILS = 3


def work_context(
    run: Run, drafts: list[Draft], user: User, may_steer: bool = False
) -> dict[str, Any]:
    *earlier, last = rounds_of(drafts)
    steps = [draft.step for draft in drafts if not draft.step.is_for_title]
    # Each agent's last, since a later call may have left out more than an earlier one.
    notes = {
        step.agent_id: step.note for step in steps if not (step.is_tool or step.is_for_summary)
    }.values()
    asking = [step for step in steps if step.state == Step.State.AWAITING_APPROVAL]
    has_yet_to_resume = run.is_resumption and all(step.is_inherited for step in steps)
    return {
        "run": run,
        "summaries": opening_summaries(drafts),
        "written_by": written_by(steps),
        "rounds": earlier,
        "has_work": any(map(is_shown_as_work, steps)),
        "text": last.text,
        "all_text": "\n\n".join(each.text for each in (*earlier, last) if each.text.strip()),
        "reasoning": "".join(draft.reasoning for draft in drafts),
        "notes": list(dict.fromkeys(line for note in notes for line in lines_of(note))),
        "to_connect": servers_to_connect(notes) if run.user_id == user.pk else [],
        "thumbnails": _latest_images(run, steps) if run.is_live else [],
        "retries": [step for step in steps if step.retry_at],
        "reading": [step for step in steps if step.reading_percent is not None],
        "approvals": [step for step in asking if not step.decision],
        "awaits_worker": has_yet_to_resume or any(step.decision for step in asking),
        "questions": [step for step in steps if step.question_id],
        "place": min((step.place for step in steps if step.place), default=None),
        "has_open_calls": any(step.is_tool and not step.ended_at for step in steps),
        "may_decide": run.user_id == user.pk,
        "may_steer": may_steer,
    }


def _latest_images(run: Run, steps: list[Step]) -> list[FileChange]:
    """Told from the steps, which a live run has at hand, so that showing them costs no query."""
    made = [image for step in steps if not step.is_inherited for image in step.images]
    digests = {image["path"]: image["digest"] for image in made}
    latest = list(dict.fromkeys(image["path"] for image in reversed(made)))[:MAX_THUMBNAILS]
    return [FileChange(run=run, path=path, digest_after=digests[path]) for path in sorted(latest)]


def was_handed_over(step: Step, run: Run) -> bool:
    """Says whether a restart cut the step off, and left no doubt about it. Nobody stopped it."""
    may_go_on = step.is_tool and not step.delegate_id and step.state == Step.State.UNCONFIRMED
    return run.is_resumption and step.is_inherited and step.was_interrupted and not may_go_on


def is_shown_as_work(step: Step) -> bool:
    has_row = step.is_tool or step.parent_id or step.is_for_summary
    is_waiting = step.retry_at or step.place or step.reading_percent is not None
    return bool(has_row or step.note or step.read_notes or is_waiting)
