"""What the sidebar shows, for a page's first paint and for each later push."""

import time
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import QueryDict
from django.template.loader import render_to_string

from agents.chats.listing import at_hand
from agents.models import Conversation
from agents.runs.oversight import is_paused
from agents.runs.status import agent_statuses

RECENT_CONVERSATIONS = 30


def sidebar_context(user: User) -> dict[str, Any]:
    pinned, recent = at_hand(user, RECENT_CONVERSATIONS)
    return {
        "statuses": agent_statuses(user),
        "pinned": pinned,
        "recent": recent,
        "user": user,
        "is_paused": is_paused(),
    }


def selected_conversation(query: QueryDict) -> UUID:
    try:
        return UUID(query.get("conversation", ""))
    except ValueError:
        return UUID(int=0)


def status_message(user: User, query: QueryDict) -> dict[str, Any]:
    """All that a page needs to catch up. The query says what that page has selected."""
    read_at = time.time()
    conversation_id = selected_conversation(query)
    context = sidebar_context(user)
    context.update(conversation_id=conversation_id, agent_id=query.get("agent"))
    shown = Conversation.objects.visible_to(user).filter(pk=conversation_id)
    return {
        "type": "status",
        "readAt": read_at,
        "agents": [{"id": s.agent.pk, "computeStatus": s.status} for s in context["statuses"]],
        "html": render_to_string("sidebar/lists.html", context),
        "version": shown.values_list("version", flat=True).first(),
    }
