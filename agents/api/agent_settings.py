"""Makes, changes and deletes an agent for the API, by the rules of its page."""

from collections.abc import Container, Iterable
from contextlib import suppress

from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import ProtectedError, Q

from agents import db, models
from agents.api.forms import fill_in
from agents.api.schemas.agents import AgentChanges, NewAgent, Settings
from agents.errors import Refusal
from agents.forms.agent import AgentForm
from agents.knowledge.deleting import delete_documents
from agents.models.base import take_turn
from agents.runs.retiring import set_retired
from agents.tools.registry import DELEGATE
from agents.wording import Wording


@transaction.atomic
def create(body: NewAgent) -> models.Agent:
    take_turn(f"agent {body.id}")
    if models.Agent.objects.filter(pk=body.id).exists():
        raise Refusal(409, "agent_exists", "An agent with the id {id} already exists.", id=body.id)
    # Stored first, so that it can be among its own delegates.
    return _apply(models.Agent.objects.create(id=body.id, name=body.name), body)


@transaction.atomic
def change(staff: User, agent_id: str, body: AgentChanges) -> None:
    if "is_retired" in body.model_fields_set:
        set_retired(staff, agent_id, body.is_retired)
    _apply(models.Agent.objects.select_for_update(no_key=True).find(agent_id), body)


async def delete(agent_id: str) -> None:
    """Its use is looked for first, since Django would load every row that protects it."""
    agent = await db.read(models.Agent.objects.find, agent_id)
    steps = models.Step.objects.filter(Q(agent=agent) | Q(delegate=agent))
    if not (await db.read(agent.conversation_set.exists) or await db.read(steps.exists)):
        await delete_documents(agent.documents.all())
        with suppress(ProtectedError):
            await db.write(agent.delete)
            return
    message = Wording("Chats hold this agent's work. Delete them first, or retire it.")
    raise Refusal(409, "agent_in_use", message)


def _apply(agent: models.Agent, body: Settings) -> models.Agent:
    form = AgentForm(instance=agent)
    changes = body.model_dump(exclude_unset=True, exclude={"id", "limits", "is_retired"})
    for name in body.limits.model_fields_set if body.limits else ():
        limit = getattr(body.limits, name)
        changes[name] = form.fields[name].initial if limit is None else limit
    if body.provider:
        changes["provider"] = _provider_id(body.provider)
    if "tools" in changes:
        changes["tools"] = [t for t in dict.fromkeys(body.tools) if t != DELEGATE]  # It is implied.
    form.check_names(changes.get("tools", agent.tools), body.approvals)
    _check_known("delegates", body.delegates, models.Agent.objects.in_bulk(body.delegates))
    if "groups" in changes:
        groups = Group.objects.in_bulk(body.groups, field_name="name")
        _check_known("groups", body.groups, groups)
        changes["groups"] = [group.pk for group in groups.values()]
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


def _check_known(field: str, names: Iterable[str], known: Container[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise Refusal(
            422, "invalid_request", "{field}: {name} is not known.", field=field, name=unknown[0]
        )
