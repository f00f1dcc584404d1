from collections.abc import Iterable

from agents.models import Phase, Step

_FIRST_TO_NAME = list(Phase)


def phase_of(steps: Iterable[Step]) -> Phase:
    """Names what a run is doing. Of several things, it names the one that spends most."""
    phases = (_phase(step) for step in steps if not step.ended_at and not step.delegate_id)
    return min(phases, key=_FIRST_TO_NAME.index, default=Phase.BETWEEN_STEPS)


def _phase(step: Step) -> Phase:
    if step.is_tool:
        awaits_person = step.state == Step.State.AWAITING_APPROVAL or step.question_id
        return Phase.APPROVAL if awaits_person else Phase.TOOL
    if step.state == Step.State.QUEUED:
        return Phase.QUEUED
    if step.retry_at:
        return Phase.RETRYING
    return Phase.STREAMING if step.completion_tokens else Phase.WAITING
