"""Gets embeddings from an agent's provider, charging somebody, or else from the local model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import anyio
from django.conf import settings

from agents import db
from agents.errors import RunFailure
from agents.llm.discovery import ListedModel
from agents.llm.embeddings import embed
from agents.llm.endpoint import Endpoint
from agents.llm.refusals import ProviderFailure
from agents.llm.window import estimate_tokens
from agents.local.embedding_model import EmbeddingModel
from agents.models import Agent, Charge, Document, Step
from agents.runs.charges import (
    charge_embedding,
    embeddings_of_tool,
    reserve_embedding,
    token_of_tool,
)

# A rate limit is counted by the minute, so these retries go on for three.
RETRIES_WHEN_BUSY = 8
MAX_BACKOFF_SECONDS = 60
MAX_STATED_DELAY_SECONDS = 120
LOOK_UP_EVERY_SECONDS = 0.5

local_model = EmbeddingModel.chosen(
    settings.LOCAL_EMBEDDINGS, settings.DATA_DIR / "models", settings.MODEL_HUB_URL
)


def provider_model_of(agent: Agent) -> str:
    """Returns the name of the embedding model at the agent's provider, or an empty string."""
    provider = agent.effective_provider
    try:
        return provider.embedding_model if provider and provider.endpoint() else ""
    except RunFailure:  # Its key cannot be used, which the attempt to embed will say.
        return provider.embedding_model if provider else ""


def ready_local_model() -> EmbeddingModel | None:
    return local_model if local_model and local_model.is_ready else None


def is_local_model_needed() -> bool:
    readable = Document.objects.exclude(state=Document.State.FAILED)
    return not all(map(provider_model_of, Agent.objects.filter(pk__in=readable.values("agent"))))


def embedder_for(agent_id: str, payer_id: int | None = None) -> "Embedder | LocalEmbedder | None":
    if provider_model_of(Agent.objects.get(pk=agent_id)):
        return Embedder.for_agent(agent_id, payer_id)
    return LocalEmbedder(local) if (local := ready_local_model()) else None


@dataclass(frozen=True)
class LocalEmbedder:
    local: EmbeddingModel
    # A search waits for the batch that the model is working on.
    batch_size = 1

    @property
    def model(self) -> str:
        return self.local.name

    async def vectors(
        self, texts: Sequence[str], is_wanted: Callable[[], bool] = lambda: True
    ) -> list[bytes]:
        return await self.local.vectors(texts)


@dataclass(frozen=True)
class Embedder:
    endpoint: Endpoint
    facts: ListedModel
    max_retries: int
    agent_id: str
    payer_id: int | None
    batch_size = 32

    @classmethod
    def for_agent(cls, agent_id: str, payer_id: int | None = None) -> Self | None:
        """Only the agent's own provider is used, so that its documents go nowhere else."""
        provider = Agent.objects.get(pk=agent_id).effective_provider
        if not (provider and provider.embedding_model and (endpoint := provider.endpoint())):
            return None
        facts = replace(provider.facts_about(provider.embedding_model), output_price="0")
        return cls(endpoint, facts, provider.max_retries, agent_id, payer_id)

    @property
    def model(self) -> str:
        return self.facts.name

    async def vectors(
        self, texts: Sequence[str], is_wanted: Callable[[], bool] = lambda: True
    ) -> list[bytes]:
        """Tries again after a fault that passes, for as long as `is_wanted`, a query, says so."""
        retries = 0
        while True:
            try:
                return await self._attempt(texts)
            except ProviderFailure as failure:
                most = RETRIES_WHEN_BUSY if failure.code == "provider_busy" else self.max_retries
                backoff = min(2**retries, MAX_BACKOFF_SECONDS)
                delay = backoff if failure.retry_after is None else failure.retry_after
                may_pass = failure.is_transient and delay <= MAX_STATED_DELAY_SECONDS
                if not may_pass or retries >= most:
                    raise
                if not await _still_wanted_after(delay, is_wanted):
                    raise
            retries += 1

    async def _attempt(self, texts: Sequence[str]) -> list[bytes]:
        """The estimate is charged beforehand, so that a Stop has nothing to write."""
        call = Step(agent_id=self.agent_id, name=self.model)  # This step is never stored.
        call.take_prices(self.facts)
        call.count(estimate_tokens({"role": "user", "content": text} for text in texts), 0)
        await db.write(reserve_embedding, self.payer_id, call, token_of_tool.get())
        embeddings_of_tool.get([]).append(call)
        try:
            vectors = await embed(self.endpoint, self.model, texts, call.take_report)
        except ProviderFailure as failure:
            if call.usage_is_reported:
                await db.write(charge_embedding, self.payer_id, call, token_of_tool.get())
            elif failure.code != "provider_timeout":
                call.count(0, 0)
                await db.write(Charge.objects.filter(pk=call.pk).delete)
            raise
        await db.write(charge_embedding, self.payer_id, call, token_of_tool.get())
        return [vector.tobytes() for vector in vectors]


async def _still_wanted_after(seconds: float, is_wanted: Callable[[], bool]) -> bool:
    with anyio.move_on_after(seconds):
        while await db.read(is_wanted):  # noqa: ASYNC110  Any worker may take a document away.
            await anyio.sleep(LOOK_UP_EVERY_SECONDS)
    return await db.read(is_wanted)
