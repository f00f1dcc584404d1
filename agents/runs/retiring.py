"""Taking an agent or a provider out of service."""

from dataclasses import dataclass
from typing import Self

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _

from agents.errors import Refusal
from agents.models import Agent, AuditEntry, Provider, Stop
from agents.models.base import take_turn
from agents.models.provider import environment_names_provider
from agents.runs.oversight import Selection
from agents.runs.stopping import StopRequest, request_stop


@transaction.atomic
def set_retired(staff: User, agent_id: str, is_retired: bool) -> Agent:
    """A member's agent that staff retire is blocked. They can bring back no other of a member's."""
    agent = Agent.objects.overseen_by(staff).select_for_update(no_key=True).find(agent_id)
    is_deleted = agent.is_orphaned or (agent.owner_id and agent.is_retired and not agent.is_blocked)
    if is_deleted and not is_retired:
        raise Refusal(
            409, "agent_retired", _("Its maker has deleted this agent, or has been deleted.")
        )
    is_blocked = is_retired and bool(agent.owner_id)
    if (agent.is_retired, agent.is_blocked) != (is_retired, is_blocked):
        agent.is_retired, agent.is_blocked = is_retired, is_blocked
        agent.trials.update(is_retired=is_blocked)  # It has the same instructions and documents.
        agent.save(update_fields=["is_retired", "is_blocked"])
        action = AuditEntry.Action.RETIRE_AGENT if is_retired else AuditEntry.Action.RESTORE_AGENT
        AuditEntry.record(staff, action, agent.name_with_maker)
    return agent


@dataclass(frozen=True)
class Removal:
    """What removing a provider would change, for staff to see before they agree to it."""

    provider: Provider
    default: Provider | None
    # The agents that name it.
    agents: list[Agent]
    # The agents that name no provider, and use it because it is the default.
    followers: list[Agent]

    @classmethod
    def of(cls, provider: Provider) -> Self:
        default = Provider.objects.default()
        followers = Agent.objects.of_team().filter(provider=None, is_retired=False)
        named = list(Agent.objects.filter(provider=provider, is_trial=False))
        return cls(provider, default, named, list(followers) if provider == default else [])

    @property
    def is_of_default(self) -> bool:
        return self.provider == self.default


def is_removable(provider: Provider) -> bool:
    """The provider that the environment names would be back at once."""
    return provider.kind != Provider.Kind.ENVIRONMENT or not environment_names_provider()


@transaction.atomic
def remove_provider(staff: User, pk: object, new_default: Provider | None = None) -> None:
    """Stops the provider's runs, and leaves its agents to the default provider and its model."""
    take_turn("providers")
    provider = Provider.objects.find(pk)
    if not is_removable(provider):
        message = _("The OPENAI_* variables name this provider. Unset them to remove it.")
        raise Refusal(409, "provider_from_environment", message)
    if new_default and (new_default == provider or new_default.kind == Provider.Kind.ENVIRONMENT):
        raise Refusal(422, "invalid_request", _("That provider cannot become the default."))
    run_ids = Selection(provider=str(provider.pk)).find()[1]
    request_stop(run_ids, StopRequest(by=staff, reason=Stop.Reason.ADMIN))
    for agent in Agent.objects.filter(provider=provider):
        agent.provider, agent.model = None, ""
        agent.save(update_fields=["provider", "model"])
    AuditEntry.record(staff, AuditEntry.Action.REMOVE_PROVIDER, provider)
    provider.delete()
    if new_default and provider.is_default:
        new_default.save_as_default()
