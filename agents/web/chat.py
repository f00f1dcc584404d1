"""The chat's pages, and the fragments that keep them current."""

from functools import partial
from typing import Any
from uuid import UUID, uuid4

from asgiref.sync import sync_to_async
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agents import db
from agents.models import Agent, Conversation
from agents.runner.feed import add_unsaved_text
from agents.runner.lifecycle import current_runner
from agents.runs.admission import is_busy
from agents.runs.branching import add_versions
from agents.runs.holding import queue_of
from agents.runs.text import MAX_MESSAGE_LENGTH
from agents.runs.turns import turns_of
from agents.web.access import action, page
from agents.web.agent_pages import lacks_tools
from agents.web.sidebar import status_message

CONVERSATIONS_PER_PAGE = 50


@require_safe
@page()
def new_chat(request: HttpRequest, user: User, agent_id: str = "") -> HttpResponse:
    agent = Agent.objects.find(agent_id) if agent_id else Agent.objects.first()
    if not agent:
        return render(request, "chat/no_agents.html")
    # Stored with its first message, so that merely looking leaves no empty chats behind.
    conversation = Conversation(id=uuid4(), owner=user, agent=agent)
    return _chat_page(request, conversation, {"is_new": True, "is_owner": True})


@require_safe
@page()
def conversation(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    shown = Conversation.objects.visible_to(user).find(pk)
    return _chat_page(request, shown, _transcript(shown, user))


@require_safe
@page()
def all_conversations(request: HttpRequest, user: User) -> HttpResponse:
    conversations = Conversation.objects.owned_by(user).select_related("agent")
    listed = Paginator(conversations, CONVERSATIONS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "chat/all.html", {"page": listed})


@require_safe
@action
async def changes(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    """The turns that have changed since the version which the page shows."""
    shown = await db.read(Conversation.objects.visible_to(user).find, pk)
    since = request.GET.get("since", "")
    since_version = int(since) if since.isdecimal() and len(since) < 10 else 0
    is_rethreaded = since_version < shown.rethreaded_at_version
    since_version = 0 if is_rethreaded else since_version
    # On the request's own thread, so that a long rendering holds up no Stop.
    response = await sync_to_async(
        lambda: render(request, "chat/changes.html", _transcript(shown, user, since_version))
    )()
    if is_rethreaded:
        response["HX-Reswap"] = "innerHTML"
    return response


@require_safe
@action
async def status(request: HttpRequest, user: User) -> HttpResponse:
    return JsonResponse(await db.read(status_message, user, request.GET))


def _chat_page(request: HttpRequest, shown: Conversation, context: dict[str, Any]) -> HttpResponse:
    context |= {
        "conversation": shown,
        "conversation_id": shown.pk,
        "agent_id": shown.agent_id,
        "provider": shown.agent.effective_provider,
        "lacks_tools": lacks_tools(shown.agent),
        "max_message_length": MAX_MESSAGE_LENGTH,
    }
    return render(request, "chat/page.html", context)


def _transcript(shown: Conversation, user: User, since_version: int = 0) -> dict[str, Any]:
    turns = turns_of(shown, since_version=since_version)
    add_unsaved_text(current_runner(), turns)
    add_versions(shown, turns)
    return {
        "user": user,
        "conversation": shown,
        "turns": turns,
        "queue": queue_of(shown.pk),
        "is_busy": partial(is_busy, shown),
        "is_owner": shown.owner_id == user.pk,
    }
