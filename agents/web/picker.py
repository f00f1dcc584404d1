"""What the composer's model picker shows: the chat's choice, and the models on offer."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.models import Agent, Conversation, Effort, Provider, ProviderModel
from agents.models.choice import model_id
from agents.models.profile import profile_of
from agents.runner.lifecycle import current_runner
from agents.runs.choosing import offered_models, offered_row
from agents.web.access import fragment
from agents.web.rendering import Viewer


@dataclass(frozen=True)
class Option:
    # Empty for the agent's own model.
    id: str
    name: str
    provider: str = ""
    takes_effort: bool = False
    is_withdrawn: bool = False


@fragment
async def options(request: HttpRequest, user: User, agent_id: str) -> HttpResponse:
    """Is fetched when the picker opens, so that no page pays for a long list."""

    def draw() -> HttpResponse:
        agent = Agent.objects.usable_by(user, with_trials=True).find(agent_id)
        offered = {} if agent.fixes_model else offered_models(user)
        own = own_model(agent)
        own_id = next((id for id, row in offered.items() if row == own), "")
        others = [_option(row, id) for id, row in offered.items() if id != own_id]
        context = {"own": _option(own), "own_id": own_id, "others": others}
        return render(None, "chat/model_options.html", context)

    return await Viewer(user).render(draw)


def chosen_option(chat: Conversation, user: User) -> Option:
    if not chat.chosen_model or chat.agent.fixes_model:
        return _option(own_model(chat.agent))
    if row := offered_row(user, chat):
        return _option(row, model_id(row.provider, row.name))
    return Option(chat.chosen_model_id, chat.chosen_model, is_withdrawn=True)


def picker_context(chat: Conversation, user: User) -> dict[str, Any]:
    has_choices = chat.chosen_model or ProviderModel.objects.offered_to(user).exists()
    return {
        "chosen": chosen_option(chat, user),
        "may_pick": has_choices and not chat.agent.fixes_model,
        "efforts": Effort.choices,
        "profile": profile_of(user),
    }


def _option(row: ProviderModel | None, id: str = "") -> Option:
    if not row:
        return Option("", "")
    provider, name = row.provider, row.name
    if provider.kind == Provider.Kind.LOCAL:
        name = _local_name(provider)
    takes_effort = bool(provider.facts_about(row.name, row).can_reason)
    return Option(id, name or provider.name, provider.name, takes_effort)


def _local_name(provider: Provider) -> str:
    """The fallback is stored as the choice only once it has arrived, but it is named at once."""
    status = current_runner().services.targets.local_model.status
    if status.note and status.is_fetching and not provider.gguf_path:
        return status.model
    return provider.model or PurePath(provider.gguf_path).stem


def own_model(agent: Agent) -> ProviderModel | None:
    if not (provider := agent.effective_provider):
        return None
    if provider.kind == Provider.Kind.LOCAL:
        return provider.settings_for(ProviderModel.LOCAL_NAME)
    return provider.settings_for(agent.model or provider.usual_model)
