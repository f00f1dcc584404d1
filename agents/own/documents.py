"""Who may see and change an agent's documents."""

from django.contrib.auth.models import User

from agents.chats.staff_access import note_agent_read
from agents.errors import Refusal
from agents.models import Agent, Document
from agents.runs.own_rules import refuse_if_model_is_closed

MAX_DOCUMENTS_EACH = 100


def agent_to_list(user: User, agent_id: str) -> Agent:
    try:
        agent = Agent.objects.overseen_by(user).find(agent_id)
    except Refusal as refusal:
        raise _for(user, refusal) from None
    note_agent_read(user, agent)
    return agent


def agent_to_add_to(user: User, agent_id: str) -> Agent:
    try:
        agent = Agent.objects.editable_by(user).find(agent_id)
    except Refusal as refusal:
        raise _for(user, refusal) from None
    refuse_if_model_is_closed(agent, user)  # Its provider would be sent the text, to embed it.
    if agent.owner_id and Document.objects.filter(agent__owner=user).count() >= MAX_DOCUMENTS_EACH:
        raise Refusal(
            409,
            "too_many",
            "Your agents may have {limit} documents in all.",
            limit=MAX_DOCUMENTS_EACH,
        )
    return agent


def document_to_change(user: User, document_id: object) -> Document:
    try:
        return Document.objects.filter(agent__in=Agent.objects.editable_by(user)).find(document_id)
    except Refusal as refusal:
        raise _for(user, refusal) from None


def document_to_index(user: User, document_id: object) -> Document:
    document = document_to_change(user, document_id)
    refuse_if_model_is_closed(document.agent, user)
    return document


def _for(user: User, missing: Refusal) -> Refusal:
    """A member is told the same of whatever is not theirs, whether or not it exists."""
    forbidden = Refusal(403, "staff_only", "Only staff and an agent's maker can do that.")
    return missing if user.is_staff else forbidden
