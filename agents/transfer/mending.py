"""Brings a run from a file to rest, in a state from which a prompt can be built."""

from uuid import uuid4

from agents.transfer.formats.own import Change, Run, Step
from agents.transfer.limits import MAX_AGENT_DEPTH, MAX_CHANGES_EACH, BadFile, at_most
from agents.wording import Wording
from agents.workspace.paths import folders_of

UNFINISHED = Wording("This had no finished answer when it was exported.")
NO_RESULT = "This call had no result when it was exported. Its effects are unknown."


def mend(run: Run) -> None:
    _check_steps(run.steps)
    _check_changes(run.changes)
    run.ended_at = run.ended_at or run.created_at
    if run.state in {"stopping", "stopped"} and run.stop:
        run.state, run.stop.settled_at = "stopped", run.stop.settled_at or run.ended_at
    else:
        run.state, run.stop = "done" if run.state == "done" else "failed", None
    if run.state == "done" and not (_has_answer(run) or run.awaits_client):
        run.state = "failed"
    if run.state == "failed":
        run.error_code = run.error_code or "unfinished"
        run.error_message = run.error_message or UNFINISHED
    # The calls of one reply must differ in id. Those of different replies need not.
    call_ids: dict[str | None, set[str]] = {}
    for step in run.steps:
        if step.state in {"queued", "awaiting_approval", "running"}:
            step.state = "unconfirmed"
        step.ended_at = step.ended_at or run.ended_at
        if step.answer and step.answer.state == "streaming":
            step.answer.state = "stopped" if run.stop else "failed"
        if step.kind == "model":
            call_ids.pop(step.parent_id, None)
            continue
        taken = call_ids.setdefault(step.parent_id, {""})
        step.call_id = uuid4().hex if step.call_id in taken else step.call_id
        taken.add(step.call_id)
        step.result = step.result if step.result.strip() else NO_RESULT


def _check_steps(steps: list[Step]) -> None:
    if len({step.id for step in steps}) < len(steps):
        raise BadFile("Two steps of a run have the same id.")
    depths: dict[str | None, int] = {None: 0}
    for step in steps:
        if step.parent_id not in depths:
            raise BadFile("The step {id!r} is not under an earlier tool call.", id=step.id)
        if step.kind == "tool":
            depths[step.id] = depths[step.parent_id] + 1
            at_most(MAX_AGENT_DEPTH, depths[step.id], "agents inside one another")
        if step.answer and (step.kind == "tool" or step.parent_id is not None):
            raise BadFile("The step {id!r} is of a kind that cannot have an answer.", id=step.id)
        if not isinstance(step.replay.get("extras", []), list):
            raise BadFile("The step {id!r} has a malformed replay.", id=step.id)


def _check_changes(changes: list[Change]) -> None:
    at_most(MAX_CHANGES_EACH, len(changes), "changed files in one answer")
    if len({change.path for change in changes}) < len(changes):
        raise BadFile("Two changes of a run have the same path.")
    files = {change.path for change in changes if change.after}
    if both := files.intersection(folder for path in files for folder in folders_of(path)):
        raise BadFile("The path {path!r} is both a file and a folder.", path=min(both))


def _has_answer(run: Run) -> bool:
    """Tells whether the run's own agent wrote anything after its last tool call or note."""
    for step in reversed(run.steps):
        if step.parent_id is None and not step.is_for_title:
            if step.kind == "tool":
                return False
            if step.answer and step.answer.text.strip():
                return True
            if step.read_notes:
                return False
    return False
