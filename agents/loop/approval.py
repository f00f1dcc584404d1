from datetime import timedelta

import anyio
from django.utils import timezone

from agents import db
from agents.loop.execution import Execution
from agents.models import Step, Stop

# Waiting spends nothing, so it may last far longer than a page may stay closed.
TIMEOUT_SECONDS = 24 * 3600
POLL_SECONDS = 1


async def is_approved(execution: Execution, step: Step) -> bool:
    """Waits for the user's decision. An approved step has passed the gate again.

    A run that has nothing else to do is parked meanwhile, and its next job comes back here.
    """
    stored = Step.objects.filter(pk=step.pk).values_list("decision", flat=True)
    deadline = step.started_at + timedelta(seconds=TIMEOUT_SECONDS)
    with execution.waits.for_approval(step, deadline):
        while not step.decision:
            seen = execution.decisions.count
            step.decision = await db.read(stored.first) or ""
            if step.decision:
                break
            if timezone.now() >= deadline:
                await execution.stop_because(Stop.Reason.TIMEOUT)
            execution.waits.check()
            with anyio.move_on_after(POLL_SECONDS):
                await execution.decisions.after(seen)
    if step.decision == Step.Decision.SKIPPED:
        execution.calls.skip(False, [step.pk])
        await anyio.sleep_forever()
    if step.decision != Step.Decision.APPROVED:
        return False
    step.state, step.note = Step.State.RUNNING, ""
    await execution.admit()
    return True
