"""One person's projects, and what they are shown of one."""

from collections.abc import Collection
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef

from agents.chats.listing import PAGE_SIZE
from agents.chats.paging import rows_of_page
from agents.models import Attachment, Conversation, Project, ProjectMember
from agents.projects.access import may_edit
from agents.projects.files import files_of


@dataclass(frozen=True)
class Page:
    # Each has `is_shared`.
    projects: list[Project]
    number: int
    has_next: bool


@dataclass(frozen=True)
class Overview:
    project: Project
    files: list[Attachment]
    members: list[ProjectMember]
    is_owner: bool
    may_edit: bool


def page_of(user: User, number: int = 1) -> Page:
    on_page = rows_of_page(number, PAGE_SIZE)
    is_shared = Exists(ProjectMember.objects.filter(project=OuterRef("pk")))
    listed = Project.objects.listed_for(user).select_related("owner").annotate(is_shared=is_shared)
    projects: list[Project] = list(listed[on_page])
    return Page(projects[:PAGE_SIZE], number, len(projects) > PAGE_SIZE)


def overview_of(user: User, project_id: object) -> Overview:
    project = Project.objects.listed_for(user).select_related("owner").find(project_id)
    members = list(project.members.select_related("user", "group"))
    is_owner = project.owner_id == user.pk
    return Overview(project, list(files_of(project)), members, is_owner, may_edit(user, project))


def hide_closed_projects(user: User, chats: Collection[Conversation]) -> None:
    """Takes from each chat, in memory, a project that the user is outside."""
    if ids := {chat.project_id for chat in chats if chat.project_id}:
        listed = Project.objects.listed_for(user).filter(pk__in=ids)
        closed = ids.difference(listed.values_list("pk", flat=True))
        for chat in (chat for chat in chats if chat.project_id in closed):
            chat.project_id = None
