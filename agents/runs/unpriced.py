"""The models that a cost limit cannot count, for want of a price."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import Q

from agents.llm.discovery import ListedModel
from agents.models import Agent, Allowance, GroupAllowance, Provider, ProviderModel, Token
from agents.wording import Wording


@dataclass(frozen=True)
class Unpriced:
    provider: Provider
    # Empty for a server's only model, if that has not been listed.
    model: str
    warning: str


def price_warning(facts: ListedModel, model: str, *, writes: bool = True) -> str:
    """Empty if the model has a whole price. One that writes nothing needs only an input price."""
    has_input, has_output = facts.input_price is not None, facts.output_price is not None
    if has_input and (has_output or not writes):
        return ""
    has_output = has_output and writes
    if has_input:
        return Wording("{model} has no output price, so no cost limit counts it.", model=model)
    if has_output:
        return Wording("{model} has no input price, so no cost limit counts it.", model=model)
    return Wording("{model} has no price, so no cost limit counts it.", model=model)


def unpriced_under_limit_of(agent: Agent) -> list[Unpriced]:
    return [] if agent.max_cost is None else unpriced_in_answers_of(agent)


def unpriced_in_answers_of(agent: Agent) -> list[Unpriced]:
    """Looks at all that one answer may call: the agent's models, its delegates', and any pick."""
    team = [agent]
    for member in team:
        delegates = member.delegates.prefetch_related("provider")
        team += [each for each in delegates if not (each.is_retired or each in team)]
    searchers = [member for member in team if "search_knowledge" in member.tools]
    picks = [] if agent.fixes_model else _offered()
    return _unpriced([*_models_of(team), *picks, *_embedding_models_of(searchers)])


def unpriced_under_allowances(at: Provider | None = None) -> list[Unpriced]:
    limits_cost = Q(daily_cost__gte=0) | Q(monthly_cost__gte=0)
    kinds = (Allowance.objects, GroupAllowance.objects, Token.objects)
    if not any(rows.filter(limits_cost).exists() for rows in kinds):
        return []
    in_service = Agent.objects.filter(is_retired=False, is_trial=False).defer("instructions")
    agents = [each for each in in_service.prefetch_related("provider") if not each.is_bare]
    called = [*_models_of(agents), *_offered(), *_embedding_models_of(agents)]
    return _unpriced([(provider, name) for provider, name in called if at in {None, provider}])


def _models_of(agents: Iterable[Agent]) -> Iterator[tuple[Provider, str]]:
    default = Provider.objects.default()
    for agent in agents:
        if provider := agent.provider or default:
            yield provider, agent.model or provider.usual_model


def _embedding_models_of(agents: Iterable[Agent]) -> list[tuple[Provider, str]]:
    return [(p, p.embedding_model) for p, _ in _models_of(agents) if p.embedding_model]


def _offered() -> list[tuple[Provider, str]]:
    rows = ProviderModel.objects.offered().prefetch_related("provider")
    return [(row.provider, row.name) for row in rows]


def _unpriced(models: list[tuple[Provider, str]]) -> list[Unpriced]:
    """The model on this machine is left out, since it does cost nothing."""
    rows = {(row.provider_id, row.name): row for row in ProviderModel.objects.all()}
    found = []
    for provider, name in dict.fromkeys(models):
        if provider.kind != Provider.Kind.LOCAL:
            stored = rows.get((provider.pk, name)) or ProviderModel(name=name)
            facts, writes = provider.facts_about(name, stored), name != provider.embedding_model
            if warning := price_warning(facts, name or provider.name, writes=writes or not name):
                found.append(Unpriced(provider, name, warning))
    return found
