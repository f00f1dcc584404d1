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
from agents.chats.listing import MAX_QUERY_LENGTH, page_of
from agents.chats.unread import add_marks
from agents.chats.uploads import MAX_IMAGE_BYTES
from agents.errors import Refusal
from agents.models import Agent, Conversation, Member, Project
from agents.runs.attaching import MAX_PER_MESSAGE
from agents.runs.text import MAX_MESSAGE_LENGTH
from agents.runs.turns import runs_on_thread, turns_with
from agents.searching.query import Query
from agents.web.abilities import welcome_context
from agents.web.access import fragment, page
from agents.web.agent_pages import lacks_tools
from agents.web.found import message_in, transcript_at
from agents.web.inputs import number_in
from agents.web.language import in_language
from agents.web.picker import picker_context
from agents.web.rendering import Viewer
from agents.web.sidebar import Sidebar
from agents.web.transcript import (
    changes_aside,
    changes_since,
    first_page_of,
    last_turns,
    transcript,
    visible_conversation,
)


@require_safe
@page()
def new_chat(request: HttpRequest, user: User, agent_id: str = "") -> HttpResponse:
    agents = Agent.objects.usable_by(user)
    agent = agents.find(agent_id) if agent_id else agents.of_team().first()
    if not agent:
        return render(request, "chat/no_agents.html")
    # A chat is stored with its first message, so that merely looking leaves no empty one.
    conversation = Conversation(id=uuid4(), owner=user, agent=agent)
    if project_id := request.GET.get("project"):
        conversation.project = Project.objects.listed_for(user).find(project_id)
    flags = dict.fromkeys(("is_new", "is_owner", "is_listed", "takes_part"), True)
    return chat_page(request, user, conversation, flags)


@require_safe
@page()
def conversation(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    def draw() -> HttpResponse:
        shown = visible_conversation(user, pk)
        if message := message_in(shown, request.GET.get("message", "")):
            query = Query(request.GET.get("q", "")[:MAX_QUERY_LENGTH])
            return chat_page(request, user, shown, transcript_at(message, shown, user, query))
        return chat_page(request, user, shown, transcript(shown, user, last_turns(shown)))

    return async_to_sync(Viewer(user).render)(draw)


@require_safe
@page()
def all_conversations(request: HttpRequest, user: User) -> HttpResponse:
    query, archived = request.GET.get("q", ""), "archived" in request.GET
    number = number_in(request.GET, "page") or 1
    unread = "unread" in request.GET and not query
    try:
        if unread:
            found = page_of(user, number, unread=True)
        else:
            found = async_to_sync(find)(user, number, query, archived=archived)
    except Refusal as refusal:
        raise BadRequest(refusal.message) from None
    add_marks(user, found.chats)
    context = {"page": found, "query": query, "archived": archived, "unread": unread}
    return render(request, "chat/all.html", context)


@fragment
async def changes(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    """Sends the turns that have changed since the version which the page shows."""
    if "aside" in request.GET:
        return HttpResponse((await Viewer(user).render(changes_aside, user, pk)).html)
    found = await Viewer(user).render(changes_since, user, pk, number_in(request.GET, "since"))
    return HttpResponse(found.html, headers={"HX-Reswap": "innerHTML"} if found.is_redrawn else {})


@fragment
async def earlier(request: HttpRequest, user: User, pk: UUID, before: UUID) -> HttpResponse:
    def draw() -> HttpResponse:
        shown = visible_conversation(user, pk)
        turns, is_aside = last_turns(shown, before), "aside" in request.GET
        return render(None, "chat/turns.html", transcript(shown, user, turns, is_aside=is_aside))

    return await Viewer(user).render(draw)


@fragment
async def later(
    request: HttpRequest, user: User, pk: UUID, after: UUID, before: UUID
) -> HttpResponse:
    """Sends the next turns of those that a page has left out between a run and a later question."""

    def draw() -> HttpResponse:
        shown = visible_conversation(user, pk)
        thread = runs_on_thread(shown, before=before)
        left_out = thread[thread.index(after) + 1 :] if after in thread else []
        next_ones = first_page_of(left_out)
        context = transcript(shown, user, turns_with(next_ones), is_aside="aside" in request.GET)
        gap = (next_ones[-1], before) if next_ones != left_out else None
        return render(None, "chat/turns.html", context | {"offers_earlier": False, "gap": gap})

    return await Viewer(user).render(draw)


@fragment
async def status(request: HttpRequest, user: User) -> HttpResponse:
    return JsonResponse(await db.read(in_language(lambda: Sidebar(user, request.GET).whole())))


def chat_page(
    request: HttpRequest,
    user: User,
    shown: Conversation,
    context: dict[str, Any],
    template: str = "chat/page.html",
) -> HttpResponse:
    context |= picker_context(shown, user) | {
        "conversation": shown,
        "conversation_id": shown.pk,
        "agent_id": shown.agent_id,
        "provider": shown.model_for(shown.agent)[0] or shown.agent.effective_provider,
        "lacks_tools": lacks_tools(shown.agent),
        "max_message_length": MAX_MESSAGE_LENGTH,
        "max_upload_bytes": settings.MAX_UPLOAD_BYTES,
        "max_image_bytes": MAX_IMAGE_BYTES,
        "max_files": MAX_PER_MESSAGE,
        "roles": Member.Role.choices,
    }
    if not (context.get("turns") or shown.agent.is_retired):
        context |= welcome_context(shown.agent, user, lacks_tools=context["lacks_tools"])
    return render(request, template, context)
