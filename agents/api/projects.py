"""Projects, with their files and people."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja import File, Router, UploadedFile
from pydantic import ConfigDict, Field

from agents import db, models
from agents.api import schemas
from agents.api.auth import caller
from agents.api.schemas.base import Username
from agents.models.project import MAX_INSTRUCTIONS_LENGTH, MAX_NAME_LENGTH
from agents.models.users import find_group, find_user
from agents.projects import deleting, editing, files, listing, sharing

router = Router(tags=["projects"], by_alias=True)

# Lengths are checked further in, so that the page and the API refuse in the same words.
_NAME = {"minLength": 1, "maxLength": MAX_NAME_LENGTH}
_INSTRUCTIONS = {"maxLength": MAX_INSTRUCTIONS_LENGTH}


class NewProject(schemas.Schema):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(json_schema_extra={**_NAME})
    instructions: str = Field("", json_schema_extra={**_INSTRUCTIONS})


class ProjectChanges(schemas.Schema):
    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(None, json_schema_extra={**_NAME})
    instructions: str | None = Field(None, json_schema_extra={**_INSTRUCTIONS})


class ProjectRole(schemas.Schema):
    role: models.ProjectMember.Role


class ProjectPerson(ProjectRole):
    user: Username


class ProjectGroup(ProjectRole):
    group: str


class ListedProject(schemas.Schema):
    id: UUID
    name: str
    instructions: str
    owner: Username
    created_at: datetime
    updated_at: datetime


class Project(ListedProject):
    role: Literal["owner", "edit", "use"] = Field(description="The caller's.")
    files: list[schemas.Attachment]
    members: list[ProjectPerson]
    groups: list[ProjectGroup]


class Projects(schemas.Schema):
    projects: list[ListedProject]
    next_page: int | None


@router.get("/projects", response=Projects)
async def list_projects(request: HttpRequest, page: int = 1) -> Projects:
    """The caller's own and those shared with them, the last changed first, 50 to a page."""
    found = await db.read(listing.page_of, caller(request), page)
    next_page = page + 1 if found.has_next else None
    return Projects.model_validate({"projects": found.projects, "next_page": next_page})


@router.post("/projects", response={201: Project})
async def create_project(request: HttpRequest, body: NewProject) -> Project:
    project = await db.write(editing.create, caller(request), body.name, body.instructions)
    return await db.read(_describe, caller(request), project.pk)


@router.get("/projects/{id}", response=Project)
async def get_project(request: HttpRequest, id: str) -> Project:
    return await db.read(_describe, caller(request), id)


@router.patch("/projects/{id}", response=Project)
async def change_project(request: HttpRequest, id: str, body: ProjectChanges) -> Project:
    """For its owner and its editors."""
    user = caller(request)
    await db.write(editing.change, user, id, name=body.name, instructions=body.instructions)
    return await get_project(request, id)


@router.delete("/projects/{id}", response={204: None})
async def delete_project(request: HttpRequest, id: str) -> None:
    """For its owner. Its files go, and its chats stay."""
    await deleting.delete(caller(request), id)


@router.post("/projects/{id}/files/upload", response={201: schemas.Attachment})
async def add_project_file(
    request: HttpRequest, id: str, file: File[UploadedFile]
) -> models.Attachment:
    """It replaces a file of the same name. `/api/attachments/{id}` downloads it."""
    return await files.add(caller(request), id, file)


@router.delete("/projects/{id}/files/{fileId}", response={204: None})
async def remove_project_file(request: HttpRequest, id: str, fileId: str) -> None:
    await files.remove(caller(request), id, fileId)


@router.put("/projects/{id}/members/{username}", response=Project)
async def share_project(request: HttpRequest, id: str, username: str, body: ProjectRole) -> Project:
    """For its owner."""
    person = await db.read(find_user, username)
    await db.write(sharing.share, caller(request), id, person, body.role)
    return await get_project(request, id)


@router.delete("/projects/{id}/members/{username}", response={204: None})
async def unshare_project(request: HttpRequest, id: str, username: str) -> None:
    """The owner removes anybody, and a person themselves."""
    await db.write(sharing.unshare, caller(request), id, await db.read(find_user, username))


@router.put("/projects/{id}/groups/{path:name}", response=Project)
async def share_project_with_group(
    request: HttpRequest, id: str, name: str, body: ProjectRole
) -> Project:
    """For its owner."""
    await db.write(sharing.share, caller(request), id, await db.read(find_group, name), body.role)
    return await get_project(request, id)


@router.delete("/projects/{id}/groups/{path:name}", response={204: None})
async def unshare_project_with_group(request: HttpRequest, id: str, name: str) -> None:
    await db.write(sharing.unshare, caller(request), id, await db.read(find_group, name))


def _describe(user: User, project_id: object) -> Project:
    seen = listing.overview_of(user, project_id)
    related = {
        "owner": seen.project.owner,
        "role": "owner" if seen.is_owner else "edit" if seen.may_edit else "use",
        "files": seen.files,
        "members": [member for member in seen.members if member.user],
        "groups": [{"group": m.group.name, "role": m.role} for m in seen.members if m.group],
    }
    return Project.model_validate(vars(seen.project) | related)
