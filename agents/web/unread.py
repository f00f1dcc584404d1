"""What a page is told of its reader's unread chats, and how it says that they have been seen."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from agents import db
from agents.chats.unread import Unread, heading_of, read_all, read_chat
from agents.models import NotificationSettings
from agents.web.access import action, page
from agents.web.translating import translated

# The title says "99+" from here on.
MAX_TOLD = 100


def for_scripts(
    unread: Iterable[Unread], chosen: NotificationSettings, selected: UUID
) -> list[dict[str, Any]]:
    """Describes each chat's latest notification, for the title and the browser's notifications.

    The page's own chat is among them however old, or the page would never say that it was seen.
    """
    return [
        {
            "id": str(each.pk),
            "chat": str(each.conversation_id),
            "at": each.created_at.timestamp(),
            "url": reverse("conversation", args=[each.conversation_id]),
            "isWanted": each.kind in chosen.kinds,
            "heading": translated(heading_of(each.kind, each.is_open, each.agent_name)),
            "body": each.title if chosen.includes_text else "",
        }
        for place, each in enumerate(unread)
        if place < MAX_TOLD or each.conversation_id == selected
    ]


@action
async def mark_seen(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await db.write(read_chat, user, pk)
    return HttpResponse(status=204)


@require_POST
@page()
def mark_all_read(request: HttpRequest, user: User) -> HttpResponse:
    read_all(user)
    return redirect("conversations")
