"""Which models a person may pick, and how a pick reaches a run and stays with its chat."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User

from agents.errors import Refusal
from agents.models import Agent, Conversation, Effort, Provider, ProviderModel, Run, statements
from agents.models.choice import ModelChoice, model_id
from agents.runs.text import check_text
from agents.wording import Wording

# A provider's name, a slash, and a model's name.
MAX_MODEL_ID_LENGTH = 301


@dataclass(frozen=True)
class Pick:
    """What a request asks for. None keeps what the chat has, and "" leaves it to the agent."""

    model: str | None = None
    effort: str | None = None
    # The model's row, if the request has just found it to be offered to its sender.
    offered: ProviderModel | None = None

    def __post_init__(self) -> None:
        check_text(self.model or "", "model", MAX_MODEL_ID_LENGTH, required=False)
        if self.effort and self.effort not in Effort.values:
            known = ", ".join(Effort.values)
            raise Refusal(422, "invalid_request", "effort must be one of {known}.", known=known)


NO_PICK = Pick()


def offered_models(user: User) -> dict[str, ProviderModel]:
    """Returns the models that the user may pick, by id. Each provider is read once."""
    rows = ProviderModel.objects.offered_to(user).order_by("provider__name", "name")
    return {model_id(row.provider, row.name): row for row in rows.prefetch_related("provider")}


def offered_row(user: User, choice: ModelChoice) -> ProviderModel | None:
    """Returns the chosen model, unless it has been withdrawn, or is not for this user."""
    rows = ProviderModel.objects.offered_to(user).select_related("provider")
    return rows.filter(provider=choice.chosen_provider_id, name=choice.chosen_model).first()


def offered_as(user: User, id: str) -> ProviderModel | None:
    for row in statements.objects(ProviderModel, statements.MODELS_WITH_ID, id):
        if provider := statements.first(Provider, statements.PROVIDER_WITH_ID, row.provider_id):
            row.provider = provider
            if row.is_offered_to(user):
                return row
    return None


def not_offered(name: str) -> Wording:
    return Wording("The model {name} is not available to you. Pick another.", name=name)


def choose(run: Run, chat: Conversation, pick: Pick) -> None:
    """Gives a run its model and effort, if its sender may use them. The chat keeps what was picked.

    A run that was held has had its own since it was sent.
    """
    earlier: ModelChoice = chat if run._state.adding else run
    changes: dict[str, object] = {}
    if pick.offered:
        changes |= {
            "chosen_provider_id": pick.offered.provider_id,
            "chosen_model": pick.offered.name,
        }
    elif pick.model is not None:
        provider_id, name = find_model(run.user, chat.agent, pick.model)
        changes |= {"chosen_provider_id": provider_id, "chosen_model": name}
    elif earlier.chosen_model and not (chat.agent.fixes_model or offered_row(run.user, earlier)):
        raise Refusal(403, "model_not_allowed", not_offered(earlier.chosen_model))
    if pick.effort is not None:
        changes["effort"] = pick.effort
    for field in ("chosen_provider_id", "chosen_model", "effort"):
        setattr(run, field, changes.get(field, getattr(earlier, field)))
    if chat.agent.fixes_model:  # The page hides an older pick, so no delegate may follow it.
        run.chosen_provider_id, run.chosen_model = None, ""
    if any(getattr(chat, field) != value for field, value in changes.items()):
        Conversation.objects.filter(pk=chat.pk).update(**changes)


def find_model(user: User, agent: Agent, wanted: str) -> tuple[UUID | None, str]:
    """Returns the provider's id and the model's name, which is empty for the agent's own."""
    if not wanted:
        return None, ""
    if agent.fixes_model:
        if wanted == model_id(agent.effective_provider, agent.model):
            return None, ""
        message = Wording(
            "{name} always uses {model}, so no other can be picked.",
            name=agent.name,
            model=agent.model,
        )
        raise Refusal(409, "model_fixed", message)
    if row := offered_as(user, wanted):
        return row.provider_id, row.name
    raise Refusal(403, "model_not_allowed", not_offered(wanted))
