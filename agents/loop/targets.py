"""Which server and model an agent's call goes to."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from django.conf import settings

from agents import db
from agents.errors import RunFailure
from agents.llm.discovery import ListedModel, list_models
from agents.llm.endpoint import Endpoint
from agents.local import catalog, llama
from agents.local.supervisor import LocalModel
from agents.models import Agent, Provider, ProviderModel
from agents.wording import Wording

NO_PROVIDER = Wording(
    "No model is set up for this agent. An admin can choose one on the Model page."
)


@dataclass(frozen=True)
class Target:
    provider: Provider
    endpoint: Endpoint
    model: str
    facts: ListedModel
    stored: ProviderModel
    # The local model has yet to arrive, so the endpoint has no address. See `Targets.arrived`.
    is_awaited: bool = False
    # The token of the client that wrote the call, if one did. See lessons.py.
    token_id: UUID | None = None


class KnownModel(NamedTuple):
    stored: ProviderModel
    facts: ListedModel


class Targets:
    def __init__(self) -> None:
        folder = Path(settings.DATA_DIR, "models")
        self.local_model = LocalModel(folder, settings.MODEL_HUB_URL, _keep_fallback)
        self._only_models: dict[str, ListedModel] = {}

    async def at(
        self, provider: Provider | None, model: str = "", known: KnownModel | None = None
    ) -> Target:
        """`known` spares a query, if it has just been read."""
        if provider and provider.kind == Provider.Kind.LOCAL:
            served = await self.local_model.endpoint(provider.gguf_path, provider.model)
            return self._local(provider, served)
        if not provider or not (found := provider.endpoint()):
            raise RunFailure("no_provider", NO_PROVIDER)
        listed = ListedModel(model or provider.default_model)
        if not listed.name:
            listed = await self._only_model(found)
            found = replace(found, preset=provider.preset_for([listed]))
        stored, facts = known or await db.read(_read_model, provider, listed.name)
        endpoint = replace(
            found,
            context_tokens=facts.context_tokens or listed.context_tokens,
            can_call_tools=facts.can_call_tools is not False,
            wire=stored.wire or found.wire,
        )
        return Target(provider, endpoint, listed.name, facts, stored)

    async def ready_at(self, provider: Provider, model: str = "") -> Target:
        """For a check, which fails rather than wait for a download."""
        target = await self.at(provider, model)
        if target.is_awaited:
            raise self.local_model.why_not_ready()
        return target

    async def arrived(self, awaited: Target) -> Target:
        return self._local(awaited.provider, await self.local_model.ready())

    async def prepare_default(self) -> None:
        """Starts the local model if it is the default, and ends it if nothing uses it."""
        default = await db.read(Provider.objects.default)
        if default and default.kind == Provider.Kind.LOCAL:
            self.local_model.start(default.gguf_path, default.model)
        elif not await db.read(_local_model_is_wanted):
            await self.local_model.stop()

    def forget(self, target: Target) -> None:
        """Forgets a server's only model after a failure, since it may now have another."""
        self._only_models.pop(target.endpoint.base_url, None)

    def _local(self, provider: Provider, served: Endpoint | None) -> Target:
        endpoint = served or llama.endpoint_at("", "", can_call_tools=True)
        name = self.local_model.status.model
        facts = ListedModel(
            name, context_tokens=endpoint.context_tokens, can_call_tools=endpoint.can_call_tools
        )
        endpoint = replace(endpoint, timeouts=provider.timeouts)
        return Target(provider, endpoint, name, facts, ProviderModel(name=name), not served)

    async def _only_model(self, endpoint: Endpoint) -> ListedModel:
        if endpoint.base_url not in self._only_models:
            self._only_models[endpoint.base_url] = only_model(await list_models(endpoint))
        return self._only_models[endpoint.base_url]


def known_model(
    provider: Provider | None, model: str, row: ProviderModel | None
) -> KnownModel | None:
    """Returns None if only its server can name the model. It is too slow for the event loop."""
    if not provider or provider.kind == Provider.Kind.LOCAL:
        return None
    name = model or provider.default_model
    return _read_model(provider, name, row) if name else None


def _read_model(provider: Provider, model: str, row: ProviderModel | None = None) -> KnownModel:
    stored = row or provider.settings_for(model)
    return KnownModel(stored, provider.facts_about(model, stored))


def _local_model_is_wanted() -> bool:
    offered = ProviderModel.objects.filter(provider__kind=Provider.Kind.LOCAL, is_offered=True)
    named = Agent.objects.filter(provider__kind=Provider.Kind.LOCAL, owner=None, is_orphaned=False)
    return named.exists() or offered.exists()


async def _keep_fallback(refused: str) -> None:
    """Makes the fallback the choice, so that the next start does not go back to the hub."""
    local = Provider.objects.filter(kind=Provider.Kind.LOCAL, gguf_path="", model=refused)
    with suppress(*db.OUTAGE):
        await db.write(local.update, model=catalog.FALLBACK.name)


def only_model(models: list[ListedModel]) -> ListedModel:
    if len(models) != 1:
        names = ", ".join(model.name for model in models[:3])[:200]
        examples = Wording(", such as {names}", names=names) if models else ""
        raise RunFailure(
            "model_not_chosen",
            "The server lists {count} models{examples}. An admin must name one.",
            count=len(models),
            examples=examples,
        )
    return models[0]
