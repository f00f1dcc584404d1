"""Near a limit, or when an agent repeats itself, a run checks in with its sender.

The run's worker opens a check-in and lets it lapse, and the sender answers it. They are kept in
`Run.check_ins`, which changes only under the conversation's lock.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from pydantic import TypeAdapter

from agents.errors import Refusal, not_found
from agents.models import Agent, MemberLimits, Run
from agents.models.conversation import lock_conversation
from agents.models.run import AT_WORK_STATES
from agents.runs import skips
from agents.runs.limits import Limit, figure
from agents.runs.notifying import notify, withdraw
from agents.runs.parking import tell_owner
from agents.runs.resuming import goes_on, locked_latest
from agents.runs.versions import publish_change
from agents.wording import Wording

REPEATS = "repeats"
# The limits that Go on can raise, with the field that an agent and MemberLimits have for each.
_FIELDS = {
    "maxTokens": "max_tokens",
    "maxCost": "max_cost",
    "maxSeconds": "max_seconds",
    "maxRounds": "max_rounds",
}


class CheckInOutcome(StrEnum):
    WENT_ON = "went_on"
    WRAPPED_UP = "wrapped_up"
    LAPSED = "lapsed"


Outcome = CheckInOutcome  # The name that it was released under.


@dataclass(frozen=True)
class CheckIn:
    # The limit that is near, or None if a call is being repeated.
    limit: Limit | None
    # For model calls and repeats: the agent, and the position of the `delegate` call above it.
    agent_id: str = ""
    agent_name: str = ""
    under: int | None = None
    # For repeats: the tool, what tells the call from others, and how long the agent waits.
    tool: str = ""
    fingerprint: str = ""
    waits_until: datetime | None = None
    # What Go on makes of the limit. None if it cannot be raised.
    raised_to: Decimal | None = None
    outcome: CheckInOutcome | None = None
    id: UUID = field(default_factory=uuid4)

    @property
    def topic(self) -> str:
        return self.limit.name if self.limit else REPEATS

    @property
    def can_go_on(self) -> bool:
        return not self.limit or self.raised_to is not None

    @property
    def raised_figure(self) -> str:
        return figure(self.raised_to or 0)

    @property
    def seconds_to_wait(self) -> float:
        until = self.waits_until
        return max((until - timezone.now()).total_seconds(), 0) if until else 0

    @property
    def words(self) -> str:
        if not self.limit:
            return Wording(
                "{name} has made the same call of “{tool}” three times, with the same result.",
                name=self.agent_name,
                tool=self.tool,
            )
        if self.agent_name:
            return Wording("{name} is close to {limit}.", name=self.agent_name, limit=self.limit)
        return Wording("This is getting close to {limit}.", limit=self.limit)


_JSON = TypeAdapter(list[CheckIn])


def all_in(run: Run) -> list[CheckIn]:
    return _JSON.validate_python(run.check_ins or [])


def open_in(run: Run) -> list[CheckIn]:
    """Returns the check-ins that wait for an answer, oldest first. It makes no query."""
    return [each for each in all_in(run) if not each.outcome] if _can_go_on(run) else []


def stored_for(run_id: UUID) -> list[CheckIn]:
    stored = Run.objects.filter(pk=run_id).values_list("check_ins", flat=True).first()
    return _JSON.validate_python(stored or [])


@transaction.atomic
def ask(run: Run, check_in: CheckIn) -> None:
    if not (own := _locked_own(run)):
        return
    is_news = not open_in(own)
    _store(own, [*all_in(own), replace(check_in, raised_to=_raised(check_in.limit))])
    if is_news:
        notify(own, "limit")


@transaction.atomic
def let_lapse(run: Run, ids: Collection[UUID]) -> list[CheckIn]:
    """Closes those that are still unanswered, and returns all as they then stand."""
    if not (own := _locked_own(run)):
        return stored_for(run.pk)
    lapsing = {each.id for each in open_in(own) if each.id in ids}
    after = [
        replace(c, outcome=CheckInOutcome.LAPSED) if c.id in lapsing else c for c in all_in(own)
    ]
    if lapsing:
        _store(own, after)
    return after


@transaction.atomic
def answer(user: User, run_id: object, check_in_id: str, outcome: CheckInOutcome) -> None:
    """Answers a check-in, and the older ones that are open. Only the sender may: they pay.

    Wrap up raises a limit as Go on does, or the last answer might not fit.
    """
    run = locked_latest(user, run_id)
    if run.user_id != user.pk:
        raise not_found("run")
    before = all_in(run)
    named = next((each for each in before if str(each.id) == check_in_id), None)
    if named and named.outcome == outcome:
        return
    if not named or named.outcome or not goes_on(run) or _is_ending(run):
        raise Refusal(409, "not_checking_in", "That no longer needs an answer.")
    count = before.index(named) + 1
    after = [*(_answered(each, outcome) for each in before[:count]), *before[count:]]
    if not after[count - 1].outcome:
        raise Refusal(409, "firm_limit", "That limit cannot be raised. You can wrap up, or stop.")
    _store(run, after)
    tell_owner(run)
    if outcome == CheckInOutcome.WRAPPED_UP:
        skips.wrap_up(user, run.pk)


def _answered(check_in: CheckIn, outcome: CheckInOutcome) -> CheckIn:
    if check_in.outcome:
        return check_in
    # Staff may have made the limit firm, or lowered their ceiling, since it was asked.
    now = replace(check_in, raised_to=_raised(check_in.limit))
    return (
        replace(now, outcome=outcome) if now.can_go_on or outcome != CheckInOutcome.WENT_ON else now
    )


def _raised(limit: Limit | None) -> Decimal | None:
    """Adds the agent's own limit once more, up to the most that members' agents may have."""
    if not limit or not (name := _FIELDS.get(limit.name)):
        return None
    agent = Agent.objects.filter(pk=limit.agent_id, has_firm_limits=False).first()
    if not agent:
        return None
    raised = Decimal(limit.amount + limit.as_set)
    if agent.owner_id and (most := getattr(MemberLimits.load(), name)) is not None:
        raised = min(raised, Decimal(str(most)))
    return raised if raised > limit.amount else None


def _can_go_on(run: Run) -> bool:
    return run.state in AT_WORK_STATES and not _is_ending(run)


def _is_ending(run: Run) -> bool:
    return run.wraps_up or run.is_answered


def _locked_own(run: Run) -> Run | None:
    lock_conversation(run.conversation_id)
    own = Run.objects.filter(pk=run.pk, worker=run.worker).first()
    return own if own and _can_go_on(own) else None


def _store(run: Run, check_ins: list[CheckIn]) -> None:
    run.check_ins = _JSON.dump_python(check_ins, mode="json")
    run.save(update_fields=["check_ins"])
    if not open_in(run):
        withdraw(run, "limit")
    publish_change(run.conversation_id)
