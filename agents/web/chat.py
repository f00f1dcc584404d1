"""The chat's pages, and the fragments that keep them current."""

from functools import partial
from typing import Any
from uuid import UUID, uuid4

from asgiref.sync import async_to_sync, sync_to_async
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agents import db
from agents.chats import listing
from agents.chats.finding import find
from agents.errors import Refusal
from agents.models import Agent, Conversation, Member
from agents.runner.feed import add_unsaved_text
from agents.runner.lifecycle import current_runner
from agents.runs.admission import is_busy
from agents.runs.branching import add_versions
from agents.runs.holding import queue_of
from agents.runs.text import MAX_MESSAGE_LENGTH
from agents.runs.turns import turns_of
from agents.web.access import action, page
from agents.web.agent_pages import lacks_tools
from agents.web.language import in_language
from agents.web.sidebar import status_message

TURNS_PER_PAGE = 25
MAX_SUGGESTED_PEOPLE = 200


@require_safe
@page()
def new_chat(request: HttpRequest, user: User, agent_id: str = "") -> HttpResponse:
    agents = Agent.objects.usable_by(user)
    agent = agents.find(agent_id) if agent_id else agents.first()
    if not agent:
        return render(request, "chat/no_agents.html")
    # Stored with its first message, so that merely looking leaves no empty chats behind.
    conversation = Conversation(id=uuid4(), owner=user, agent=agent)
    return _chat_page(
        request,
        conversation,
        {"is_new": True, "is_owner": True, "is_listed": True, "takes_part": True},
    )


@require_safe
@page()
def conversation(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    shown = Conversation.objects.visible_to(user).find(pk)
    return _chat_page(request, shown, _transcript(shown, user, last=TURNS_PER_PAGE))


@require_safe
@page()
def all_conversations(request: HttpRequest, user: User) -> HttpResponse:
    query, archived = request.GET.get("q", ""), "archived" in request.GET
    try:
        found = async_to_sync(find)(user, _number(request, "page") or 1, query, archived=archived)
    except Refusal as refusal:
        raise BadRequest(refusal.message) from None
    return render(request, "chat/all.html", {"page": found, "query": query, "archived": archived})


@require_safe
@action
async def changes(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    """The turns that have changed since the version which the page shows."""
    shown = await db.read(Conversation.objects.visible_to(user).find, pk)
    since = _number(request, "since")
    is_redrawn = since < shown.rethreaded_at_version
    window = {"last": TURNS_PER_PAGE} if is_redrawn or not since else {"since_version": since}
    response = await _fragment(request, "chat/changes.html", shown, user, window)
    if is_redrawn:
        response["HX-Reswap"] = "innerHTML"
    return response


@require_safe
@action
async def earlier(request: HttpRequest, user: User, pk: UUID, before: UUID) -> HttpResponse:
    shown = await db.read(Conversation.objects.visible_to(user).find, pk)
    window = {"last": TURNS_PER_PAGE, "before": before}
    return await _fragment(request, "chat/turns.html", shown, user, window)


@require_safe
@action
async def status(request: HttpRequest, user: User) -> HttpResponse:
    return JsonResponse(await db.read(in_language(status_message), user, request.GET))


def _chat_page(request: HttpRequest, shown: Conversation, context: dict[str, Any]) -> HttpResponse:
    context |= {
        "conversation": shown,
        "conversation_id": shown.pk,
        "agent_id": shown.agent_id,
        "provider": shown.agent.effective_provider,
        "lacks_tools": lacks_tools(shown.agent),
        "max_message_length": MAX_MESSAGE_LENGTH,
        "max_upload_bytes": settings.MAX_UPLOAD_BYTES,
        "people": User.objects.filter(is_active=True)
        .exclude(pk=shown.owner_id)
        .order_by("username")[:MAX_SUGGESTED_PEOPLE],
        "roles": Member.Role.choices,
    }
    return render(request, "chat/page.html", context)


async def _fragment(
    request: HttpRequest, template: str, shown: Conversation, user: User, window: dict[str, Any]
) -> HttpResponse:
    """On the request's own thread, so that a long rendering holds up no Stop."""
    return await sync_to_async(
        lambda: render(request, template, _transcript(shown, user, **window))
    )()


def _transcript(shown: Conversation, user: User, **window: Any) -> dict[str, Any]:
    turns = turns_of(shown, **window)
    add_unsaved_text(current_runner(), turns)
    add_versions(shown, turns)
    members = list(shown.members.select_related("user"))
    role = next((member.role for member in members if member.user_id == user.pk), None)
    is_owner = shown.owner_id == user.pk
    return {
        "user": user,
        "conversation": shown,
        "turns": turns,
        "has_earlier": "last" in window and turns and turns[0].question.parent_id,
        "queue": queue_of(shown.pk),
        "is_busy": partial(is_busy, shown),
        "members": members,
        "place": partial(listing.place_of, user, shown),
        "is_owner": is_owner,
        "is_listed": is_owner or role is not None,
        "takes_part": is_owner or role == Member.Role.TAKE_PART,
    }


def _number(request: HttpRequest, name: str) -> int:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else 0
