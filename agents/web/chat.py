"""The chat's pages, and the fragments that keep them current."""

from typing import Any
from uuid import UUID, uuid4

from asgiref.sync import async_to_sync
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from agents import db
from agents.chats.finding import find
from agents.errors import Refusal
from agents.models import Agent, Conversation, Member
from agents.runs.text import MAX_MESSAGE_LENGTH
from agents.runs.turns import changed_turns, turns_of
from agents.web.access import action, page
from agents.web.agent_pages import lacks_tools
from agents.web.language import in_language
from agents.web.sidebar import status_message
from agents.web.transcript import transcript, visible_conversation
from stopproject.short_route import by_short_route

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
    shown = visible_conversation(user, pk)
    context = transcript(shown, user, turns_of(shown, last=TURNS_PER_PAGE))
    return _chat_page(request, shown, context | {"offers_earlier": True})


@require_safe
@page()
def all_conversations(request: HttpRequest, user: User) -> HttpResponse:
    query, archived = request.GET.get("q", ""), "archived" in request.GET
    try:
        found = async_to_sync(find)(user, _number(request, "page") or 1, query, archived=archived)
    except Refusal as refusal:
        raise BadRequest(refusal.message) from None
    return render(request, "chat/all.html", {"page": found, "query": query, "archived": archived})


@by_short_route
@require_safe
@action
async def changes(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    """The turns that have changed since the version which the page shows."""
    return await db.render(in_language(_changes), user, pk, _number(request, "since"))


@require_safe
@action
async def earlier(request: HttpRequest, user: User, pk: UUID, before: UUID) -> HttpResponse:
    def draw() -> HttpResponse:
        shown = visible_conversation(user, pk)
        context = transcript(shown, user, turns_of(shown, last=TURNS_PER_PAGE, before=before))
        return render(None, "chat/turns.html", context | {"offers_earlier": True})

    return await db.render(in_language(draw))


@by_short_route
@require_safe
@action
async def status(request: HttpRequest, user: User) -> HttpResponse:
    return JsonResponse(await db.read(in_language(status_message), user, request.GET))


def _changes(user: User, pk: UUID, since: int) -> HttpResponse:
    shown = visible_conversation(user, pk)
    is_redrawn = since < shown.rethreaded_at_version
    if is_whole := is_redrawn or not since:
        turns = turns_of(shown, last=TURNS_PER_PAGE)
    else:
        turns = changed_turns(shown, since)
    context = transcript(shown, user, turns) | {"offers_earlier": is_whole}
    response = render(None, "chat/changes.html", context)
    if is_redrawn:
        response["HX-Reswap"] = "innerHTML"
    return response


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


def _number(request: HttpRequest, name: str) -> int:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else 0
