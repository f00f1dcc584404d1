"""Turning tools on for one chat. equipment.py checks them again, for each sender at each step."""

from collections.abc import Collection, Iterable

from django.contrib.auth.models import User
from django.db import transaction

from agents.errors import Refusal
from agents.loop.tool_catalogue import check_known
from agents.loop.toolbox import MAX_TOOLS
from agents.models import Agent, Conversation
from agents.models.base import as_uuid
from agents.models.conversation import lock_conversation
from agents.runs.open_tools import EVERY_TOOL, OpenTools, check_tools, tools_open_to
from agents.runs.versions import publish_change
from agents.wording import Wording

# Whether an agent's documents can be searched is for its editor to say.
FOR_AGENTS_ONLY = {"search_knowledge"}
NOT_FOR_MAKER = Wording("Staff have not opened it to the maker of this agent.")


def open_to_maker(agent: Agent) -> OpenTools:
    return tools_open_to(agent.owner) if agent.owner else EVERY_TOOL


def checked(
    user: User, agent: Agent, names: Iterable[str], held: Collection[str] = ()
) -> list[str]:
    """Returns the names, each once. Those that the chat holds already may stay."""
    tools = [*dict.fromkeys(names)]
    if len(tools) > MAX_TOOLS:
        raise Refusal(413, "too_large", "A chat can turn on {limit} tools.", limit=MAX_TOOLS)
    if not (new := [name for name in tools if name not in held]):
        return tools
    check_tools(user, new)
    check_known("tools", new)
    for_maker = open_to_maker(agent)
    for name in new:
        if name in FOR_AGENTS_ONLY:
            message = Wording("{name} can only be given to an agent, not to a chat.", name=name)
            raise Refusal(422, "invalid_request", message)
        if not for_maker.has_part_of(name):
            message = Wording("{name}: {reason}", name=name, reason=NOT_FOR_MAKER)
            raise Refusal(403, "tool_not_allowed", message)
    return tools


@transaction.atomic
def set_tools(user: User, conversation_id: object, names: Iterable[str]) -> None:
    _store(user, _locked(user, conversation_id), names)


@transaction.atomic
def turn(user: User, conversation_id: object, name: str, *, is_on: bool) -> None:
    """Changes one, so that two tabs or people do not undo each other's."""
    chat = _locked(user, conversation_id)
    _store(user, chat, [*chat.tools, name] if is_on else [n for n in chat.tools if n != name])


def _locked(user: User, conversation_id: object) -> Conversation:
    lock_conversation(pk := as_uuid(conversation_id, "conversation"))
    return Conversation.objects.joined_by(user).defer("preamble").find(pk)


def _store(user: User, chat: Conversation, names: Iterable[str]) -> None:
    if (tools := checked(user, chat.agent, names, chat.tools)) != chat.tools:
        publish_change(chat.pk, tools=tools)
