"""The pages of projects, the fragments that keep them current, and what their buttons post to."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe

from agents import db
from agents.chats import listing as chats
from agents.chats.paging import MAX_PAGE
from agents.chats.unread import add_marks
from agents.errors import Refusal
from agents.models import Agent, Conversation, Project, ProjectMember
from agents.models.project import MAX_INSTRUCTIONS_LENGTH, MAX_NAME_LENGTH
from agents.models.users import find_person_or_group
from agents.projects import deleting, editing, files, listing, sharing
from agents.web.access import action, fragment, page
from agents.web.inputs import number_in
from agents.web.people import repeats
from agents.web.redirects import redirect_by_htmx
from agents.web.rendering import Viewer

_LIMITS = {"max_name": MAX_NAME_LENGTH, "max_instructions": MAX_INSTRUCTIONS_LENGTH}


@require_safe
@page()
def all_projects(request: HttpRequest, user: User) -> HttpResponse:
    return render(
        request, "projects/all.html", {"page": listing.page_of(user, _page_number(request))}
    )


@require_http_methods(["GET", "HEAD", "POST"])
@page()
def add(request: HttpRequest, user: User) -> HttpResponse:
    name, instructions = request.POST.get("name", ""), _text(request, "instructions")
    context: dict[str, Any] = {"name": name, "instructions": instructions, **_LIMITS}
    if request.method == "POST":
        try:
            with repeats.remembered(request) as is_new:
                return redirect(editing.create(user, name, instructions) if is_new else "projects")
        except Refusal as refusal:
            context["problem"] = refusal.message
    return render(request, "projects/new.html", context)


@require_safe
@page()
def project(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    seen = listing.overview_of(user, pk)
    is_archive = "archived" in request.GET
    own = Conversation.objects.owned_by(user).filter(project=pk)
    found = chats.page_of(user, _page_number(request), archived=is_archive, project_id=pk)
    add_marks(user, found.chats)
    agents = Agent.objects.usable_by(user).select_related("owner").only("name", "owner__username")
    context = vars(seen) | {
        "project_id": pk,
        "page": found,
        "archived": is_archive,
        "agents": agents,
        "latest_agent": own.values_list("agent", flat=True).first(),
        "may_leave": any(member.user == user for member in seen.members),
        "roles": ProjectMember.Role.choices,
        "max_upload_bytes": settings.MAX_UPLOAD_BYTES,
        "max_files": files.MAX_FILES,
        **_LIMITS,
    }
    return render(request, "projects/page.html", context)


@require_safe
@page()
def start_chat(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    found = Project.objects.listed_for(user).find(pk)
    agent = Agent.objects.usable_by(user).find(request.GET.get("agent"))
    return redirect(reverse("new_chat", args=[agent.pk], query={"project": str(found.pk)}))


@action
async def rename(request: HttpRequest, user: User, pk: UUID) -> None:
    await db.write(editing.change, user, pk, name=request.POST.get("name", ""))


@action
async def instruct(request: HttpRequest, user: User, pk: UUID) -> None:
    text, seen = _text(request, "instructions"), request.POST.get("instead_of")
    await db.write(editing.change, user, pk, instructions=text, instead_of=seen)


@action
async def remove_file(request: HttpRequest, user: User, pk: UUID, file_id: UUID) -> None:
    await files.remove(user, pk, file_id)


@action
async def share(request: HttpRequest, user: User, pk: UUID) -> None:
    who = await db.read(find_person_or_group, request.POST.get("name", ""))
    await db.write(sharing.share, user, pk, who, request.POST.get("role", ""))


@action
async def unshare(request: HttpRequest, user: User, pk: UUID) -> None:
    who = await db.read(find_person_or_group, request.POST.get("member", ""))
    await db.write(sharing.unshare, user, pk, who)


@action
async def leave(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await db.write(sharing.unshare, user, pk, user)
    return redirect_by_htmx("projects")


@action
async def delete(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    await deleting.delete(user, pk)
    return redirect_by_htmx("projects")


@fragment
async def crumb(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    """Shows the name of the chat's project, which can change or go while the chat does not."""

    def draw() -> HttpResponse:
        chat = Conversation.objects.visible_to(user).only("project").find(pk)
        return render(None, "projects/crumb.html", {"conversation": chat, "user": user})

    return await Viewer(user).render(draw)


@fragment
async def choices(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    """Lists the projects to which this chat can be moved, when its dialog opens."""

    def draw() -> HttpResponse:
        chat = Conversation.objects.owned_by(user).only("project").find(pk)
        projects = Project.objects.listed_for(user).select_related("owner").defer("instructions")
        context = {"projects": projects, "current": chat.project_id, "user": user}
        return render(None, "projects/choices.html", context)

    return await Viewer(user).render(draw)


@action
async def move_chat(request: HttpRequest, user: User, pk: UUID) -> None:
    await db.write(editing.move_chat, user, pk, request.POST.get("project") or None)


def _page_number(request: HttpRequest) -> int:
    if (number := number_in(request.GET, "page") or 1) > MAX_PAGE:
        raise BadRequest("There is no such page.")
    return number


def _text(request: HttpRequest, name: str) -> str:
    """A browser counts a line's end as one character, and sends two."""
    return request.POST.get(name, "").replace("\r\n", "\n")
