"""The limits that can be set on a token, and its pause."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from agents import broadcast
from agents.errors import Refusal
from agents.models import Agent, AuditEntry, Run, Stop, Token
from agents.models.spending import ALLOWANCE_FIELDS
from agents.runs.choosing import offered_models
from agents.runs.stopping import StopRequest, request_stop
from agents.wording import Wording

LIMIT_FIELDS = (*ALLOWANCE_FIELDS, "allowed_models", "expires_at")
MAX_MODELS = 200
MAX_DAYS = 3660

# Values for some of LIMIT_FIELDS, where None lifts a limit.
Limits = Mapping[str, Any]


def models_open_to(owner: User) -> dict[str, str]:
    """Returns the name of each agent and offered model that the person may use, by its id."""
    agents = Agent.objects.usable_by(owner).select_related("owner").defer("instructions")
    names = {agent.pk: agent.name_with_maker for agent in agents.order_by("name")}
    return names | {id: id for id in offered_models(owner)}


def apply_limits(token: Token, limits: Limits) -> list[str]:
    """Checks and sets the limits that differ, without saving. Returns their fields' names."""
    changes = {name: value for name, value in limits.items() if getattr(token, name) != value}
    now = timezone.now()
    if (expiry := changes.get("expires_at")) and not now < expiry <= now + timedelta(MAX_DAYS):
        raise Refusal(
            422, "invalid_request", "The expiry must be in the future, within the next ten years."
        )
    if wanted := changes.get("allowed_models"):
        changes["allowed_models"] = _checked_models(token, wanted)
    for name, value in changes.items():
        setattr(token, name, value)
    return list(changes)


def may_limit(user: User, token: Token) -> bool:
    return user.is_staff or not token.is_limited_by_staff


def may_resume(user: User, token: Token) -> bool:
    return user.is_staff or not token.is_paused_by_staff


@transaction.atomic
def set_limits(user: User, pk: object, limits: Limits) -> Token:
    token = _locked(user, pk)
    if not may_limit(user, token):
        message = Wording("Staff have set this token's limits, so only staff can change them.")
        raise Refusal(403, "staff_only", message)
    if changed := apply_limits(token, limits):
        now_set = {name: getattr(token, name) for name in LIMIT_FIELDS}
        words = ", ".join(f"{name}={limit}" for name, limit in now_set.items() if limit is not None)
        token.is_limited_by_staff = bool(words) and user.pk != token.user_id
        token.save(update_fields=[*changed, "is_limited_by_staff"])
        target = f"{token.name_with_owner}: {words or 'no limit'}"
        AuditEntry.record(user, AuditEntry.Action.LIMIT_TOKEN, target)
        broadcast.allowance_changed()
    return token


def pause(user: User | None, pk: object) -> Token:
    """Refuses the token's requests from now on, and stops its runs. A command has no user.

    The runs are looked for after the pause is committed. One that is stored later than that finds
    the pause before its first model call.
    """
    with transaction.atomic():
        token = _locked(user, pk)
        is_by_staff = not user or user.pk != token.user_id
        if token.is_paused and (token.is_paused_by_staff or not is_by_staff):
            return token
        token.paused_at, token.paused_by = timezone.now(), user.username if user else ""
        token.is_paused_by_staff = is_by_staff
        token.save()
    stop = StopRequest(
        by=user,
        reason=None if user else Stop.Reason.ADMIN,
        action=AuditEntry.Action.PAUSE_TOKEN,
        target=token.name_with_owner,
        blocks_loops=False,  # The pause refuses a client's next step, and only while it lasts.
    )
    request_stop(list(Run.objects.live().filter(token=token).values_list("pk", flat=True)), stop)
    return token


@transaction.atomic
def resume(user: User | None, pk: object) -> Token:
    token = _locked(user, pk)
    if user and not may_resume(user, token):
        raise Refusal(403, "staff_only", "Staff paused this token, so only staff can resume it.")
    if token.is_paused:
        token.paused_at, token.paused_by, token.is_paused_by_staff = None, "", False
        token.save()
        if user:
            AuditEntry.record(user, AuditEntry.Action.RESUME_TOKEN, token.name_with_owner)
    return token


def _locked(user: User | None, pk: object) -> Token:
    tokens = Token.objects.overseen_by(user) if user else Token.objects.get_queryset()
    return tokens.select_related("user").select_for_update(of=["self"]).find(pk)


def _checked_models(token: Token, wanted: list[str]) -> list[str]:
    """A model that the token lists already may stay, although its owner has lost it for now."""
    if len(wanted) > MAX_MODELS:
        message = Wording("A token can list {limit} agents and models.", limit=MAX_MODELS)
        raise Refusal(422, "invalid_request", message)
    if unknown := {*wanted} - {*models_open_to(token.user), *(token.allowed_models or ())}:
        message = Wording(
            "{model} is no agent or offered model that {name} may use.",
            model=min(unknown),
            name=token.user.username,
        )
        raise Refusal(422, "unknown_model", message)
    return sorted({*wanted})
