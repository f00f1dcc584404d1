"""Makes, changes and deletes an agent for the API, by the rules of its page."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from agents import db, models
from agents.api.forms import fill_in, known_groups, refuse_unknown
from agents.api.schemas.agents import AgentChanges, NewAgent, NewOwnAgent, OwnAgentChanges, Settings
from agents.errors import Refusal
from agents.forms.agent import AgentForm
from agents.forms.own_agent import OwnAgentForm
from agents.models.agent import BARE_AGENT_ID
from agents.models.base import take_turn
from agents.models.users import find_group, find_user
from agents.own import making, sharing
from agents.own.deleting import delete_if_unused
from agents.runs.choosing import not_offered, offered_models
from agents.runs.retiring import set_retired
from agents.tools.registry import DELEGATE
from agents.wording import Wording


@transaction.atomic
def create(body: NewAgent) -> models.Agent:
    take_turn(f"agent {body.id}")
    if body.id == BARE_AGENT_ID or models.Agent.objects.filter(pk=body.id).exists():
        raise Refusal(409, "agent_exists", "An agent with the id {id} already exists.", id=body.id)
    # Stored first, so that it can be among its own delegates.
    return _apply(models.Agent.objects.create(id=body.id, name=body.name), body)


@transaction.atomic
def change(staff: User, agent_id: str, body: AgentChanges) -> None:
    if "is_retired" in body.model_fields_set:
        set_retired(staff, agent_id, body.is_retired)
    agent = models.Agent.objects.overseen_by(staff).select_for_update(no_key=True).find(agent_id)
    if agent.is_of_team or body.model_fields_set - {"is_retired"}:
        _refuse_unless_of_team(agent)
        _apply(agent, body)


@transaction.atomic
def create_own(maker: User, body: NewOwnAgent) -> models.Agent:
    making.take_place(maker)
    return _apply_own(models.Agent(id=making.new_id(maker), owner=maker), body)


@transaction.atomic
def change_own(maker: User, agent_id: str, body: OwnAgentChanges) -> models.Agent:
    if "is_retired" in body.model_fields_set:
        making.set_retired(maker, agent_id, body.is_retired)
    return _apply_own(making.made_by(maker).select_for_update(no_key=True).find(agent_id), body)


async def delete(agent_id: str) -> None:
    agent = await db.read(models.Agent.objects.filter(is_trial=False).find, agent_id)
    _refuse_unless_of_team(agent)
    if await delete_if_unused(agent):
        return
    message = Wording("Chats hold this agent's work. Delete them first, or retire it.")
    raise Refusal(409, "agent_in_use", message)


def _refuse_unless_of_team(agent: models.Agent) -> None:
    if not agent.is_of_team:
        message = Wording("Only its maker changes a member's agent. Staff can retire it.")
        raise Refusal(403, "maker_only", message)


def _apply_own(agent: models.Agent, body: NewOwnAgent | OwnAgentChanges) -> models.Agent:
    form, given = OwnAgentForm(instance=agent), body.model_fields_set
    changes = _changes_for(form, body)
    if given & {"provider", "model"}:
        provider = _provider_for_member(body.provider, form.maker) if body.provider else None
        if "provider" not in given and body.model not in offered_models(form.maker):
            provider = agent.provider if body.model else None
        changes["offered_model"] = form.choice_for(provider, body.model)
    fill_in(form, changes)
    form.save()
    sharing.share_with(
        agent,
        people=[find_user(name) for name in body.people] if "people" in given else None,
        groups=[find_group(name) for name in body.groups] if "groups" in given else None,
    )
    return agent


def _provider_for_member(name_or_id: str, maker: User) -> models.Provider:
    """A provider that offers them nothing is refused alike, whether or not it exists."""
    known = {
        models.Provider.objects.default(),
        *(row.provider for row in offered_models(maker).values()),
    }
    for provider in models.Provider.objects.known_as(name_or_id):
        if provider in known:
            return provider
    raise Refusal(403, "model_not_allowed", not_offered(name_or_id))


def _changes_for(form: AgentForm, body: Settings) -> dict[str, Any]:
    agent = form.instance
    changes = body.model_dump(exclude_unset=True, exclude={"id", "limits", "is_retired"})
    for name in body.limits.model_fields_set if body.limits else ():
        limit = getattr(body.limits, name)
        changes[name] = form.fields[name].initial if limit is None else limit
    if "tools" in changes:
        changes["tools"] = [t for t in dict.fromkeys(body.tools) if t != DELEGATE]  # It is implied.
    form.check_names(changes.get("tools", agent.tools), body.approvals)
    delegates: Any = form.fields["delegates"]
    on_offer = delegates.queryset if agent.owner_id else models.Agent.objects.of_team()
    refuse_unknown("delegates", body.delegates, on_offer.in_bulk(body.delegates))
    return changes


def _apply(agent: models.Agent, body: Settings) -> models.Agent:
    form = AgentForm(instance=agent)
    changes = _changes_for(form, body)
    if body.provider:
        changes["provider"] = _provider_id(body.provider)
    if "groups" in changes:
        changes["groups"] = [group.pk for group in known_groups(body.groups)]
    else:  # Or any change would open an agent whose last group was deleted.
        del form.fields["groups"]
    fill_in(form, changes)
    return form.save()


def _provider_id(name_or_id: str) -> object:
    ids = [provider.pk for provider in models.Provider.objects.known_as(name_or_id)]
    if len(ids) != 1:
        several = Wording("provider: {name} is the name of several. Give an id.", name=name_or_id)
        unknown = Wording("provider: {name} is not known.", name=name_or_id)
        raise Refusal(422, "invalid_request", several if ids else unknown)
    return ids[0]
