"""What a model call may have to wait for: the local model's download, or a provider's slot."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import UUID

import anyio

from agents import db
from agents.errors import RunFailure
from agents.llm.endpoint import Endpoint
from agents.loop.execution import Execution, end_step
from agents.loop.targets import Target, Targets
from agents.models import Provider, Step, Ticket
from agents.runs import tickets
from agents.wording import Wording

# A slot that is given is announced at once. This is for the place shown, and for lost messages.
POLL_SECONDS = 1

AWAITING_MODEL = Wording("The model is still being set up. It will answer as soon as it is ready.")


async def wait_for_model(
    targets: Targets, awaited: Target, execution: Execution, step: Step
) -> Endpoint:
    """Shows the call as queued until the local model is ready, and returns where that is."""
    note = step.note
    step.state, step.note = Step.State.QUEUED, AWAITING_MODEL
    try:
        await execution.admit(*execution.if_new(step))
        target = await targets.arrived(awaited)
    except RunFailure:
        end_step(step, Step.State.FAILED)
        raise
    finally:
        step.note = note
    # The fallback may have taken the place of the model that was expected.
    step.state, step.name = Step.State.RUNNING, target.model
    return target.endpoint


@asynccontextmanager
async def slot_at(provider: Provider, execution: Execution, step: Step) -> AsyncIterator[None]:
    """Holds a provider's slot for one model call, so a parent that waits for a child has none."""
    if not provider.max_concurrent:
        yield
        return
    with anyio.CancelScope(shield=True):  # Or a ticket could be taken and never given back.
        ticket = await db.write(tickets.take, provider.pk, execution.run)
    try:
        if ticket:
            await _wait_for_slot(provider.pk, ticket, execution, step)
        yield
    finally:
        step.place = None
        with anyio.CancelScope(shield=True):
            await db.write(tickets.give_back, Ticket.objects.filter(pk=ticket or 0))


async def _wait_for_slot(provider_id: UUID, ticket: int, execution: Execution, step: Step) -> None:
    while True:
        seen = execution.decisions.count
        place, has_empty_slot = await db.read(tickets.place_of, provider_id, ticket)
        if not place:
            step.state, step.place = Step.State.RUNNING, None
            return
        if has_empty_slot:  # The limit was raised, or a conversation deleted with its tickets.
            await db.write(tickets.fill_slots, provider_id)
        elif place != step.place:
            step.state, step.place = Step.State.QUEUED, place
            await execution.admit(*execution.if_new(step))
        with anyio.move_on_after(POLL_SECONDS):
            await execution.decisions.after(seen)
