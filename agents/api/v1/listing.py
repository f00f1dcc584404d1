"""The agents and offered models that a token may use, as OpenAI lists its models."""

from agents.api.v1.fields import Json, checked_text
from agents.errors import Refusal
from agents.gateway.asking import find_model
from agents.models import Agent, ProviderModel, Token
from agents.runs.choosing import offered_models


def models_for(token: Token) -> list[Json]:
    agents = [_of_agent(agent) for agent in Agent.objects.usable_by(token.user)]
    offered = [_of_offered(id, row) for id, row in offered_models(token.user).items()]
    return [model for model in agents + offered if token.may_use(model["id"])]


def model_named(token: Token, id: str) -> Json:
    agent, offered = find_model(token.user, checked_text(id, "model"))
    if not token.may_use(id):
        message = "This token may not use that model. /v1/models lists those that it may."
        raise Refusal(404, "model_not_found", message)
    return _of_offered(id, offered) if offered else _of_agent(agent)


def _of_agent(agent: Agent) -> Json:
    created = int(agent.created_at.timestamp())
    return {"id": agent.pk, "object": "model", "created": created, "owned_by": "stopproject"}


def _of_offered(id: str, row: ProviderModel) -> Json:
    return {"id": id, "object": "model", "created": 0, "owned_by": row.provider.name}
