"""The ledger of ended model calls, and of requests for embeddings."""

from collections.abc import Iterable
from contextvars import ContextVar
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction

from agents.errors import RunFailure
from agents.models import Charge, Step
from agents.models.metering import TOKEN_FIELDS
from agents.models.spending import BILLION
from agents.runs.hang_ups import keeps_billing
from agents.runs.limits import Spend, first_met, standing_of
from agents.runs.token_rules import read_token

# A run's meter sets this around a tool's work, and so learns of the embeddings that it asks for.
embeddings_of_tool: ContextVar[list[Step]] = ContextVar("embeddings_of_tool")
# It sets this too, to the id of the API token that they are charged to.
token_of_tool: ContextVar[UUID | None] = ContextVar("token_of_tool", default=None)


def charge(user_id: int | None, steps: Iterable[Step], token_id: UUID | None = None) -> None:
    """A call is charged once. One that was never sent, or was refused, is not charged."""
    spent = (step for step in steps if step.ended_at and step.tokens and not step.is_inherited)
    charges = [_charge_for(user_id, step, token_id) for step in spent]
    Charge.objects.bulk_create(charges, ignore_conflicts=True)


def charge_for_deleted_run(steps: list[Step]) -> None:
    if steps:
        charge(_unless_deleted(steps[0].run.user_id), steps, steps[0].run.token_id)


@transaction.atomic
def reserve_embedding(user_id: int | None, call: Step, token_id: UUID | None = None) -> None:
    """Charges the estimate for a request that is about to be sent, if it fits the allowance."""
    standing = standing_of(user_id, read_token(token_id), to_spend=True) if user_id else []
    if limit := first_met(standing, Spend.of([call])):
        raise RunFailure("budget_exceeded", "Embedding it would not fit in {limit}.", limit=limit)
    charge_embedding(user_id, call, token_id)


def charge_embedding(user_id: int | None, call: Step, token_id: UUID | None = None) -> None:
    """Replaces what was reserved for the call."""
    entry = _charge_for(_unless_deleted(user_id), call, token_id)
    entry.is_embedding = True
    entry.save()


def _unless_deleted(user_id: int | None) -> int | None:
    return user_id if user_id and User.objects.filter(pk=user_id).exists() else None


def _charge_for(user_id: int | None, step: Step, token_id: UUID | None = None) -> Charge:
    was_cut_off = step.state in {Step.State.STOPPED, Step.State.SKIPPED}
    return Charge(
        id=step.pk,
        user_id=user_id,
        token_id=token_id,
        agent=step.agent_id,
        model=step.name,
        **{name: getattr(step, name) for name in TOKEN_FIELDS},
        cost_billionths=None if step.cost is None else round(step.cost * BILLION),
        is_estimate=not step.usage_is_reported,
        was_finished=step.state == Step.State.DONE,
        was_cut_off=was_cut_off,
        keeps_billing=was_cut_off and keeps_billing(step),
        output_price=step.output_price,
    )
