"""What the Files panel shows: a chat's files, a run's changes, a preview or a diff."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render

from agents.chats import file_versions
from agents.chats.file_versions import FileVersion
from agents.chats.files import files_shown, readable_run
from agents.errors import Problem, not_found
from agents.web.access import fragment
from agents.web.file_kinds import address_of, may_be_text
from agents.web.file_previews import diff_of, preview_of
from agents.web.rendering import Viewer

FILES_PER_PAGE = 100
# A short list needs no box to search it.
SEARCHABLE_FROM = 10


@fragment
async def listing(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    def draw() -> HttpResponse:
        # Files in no folder come first, so that an unpacked archive does not bury them.
        files = sorted(files_shown(user, pk), key=lambda f: ("/" in f.path, f.path.casefold()))
        context = {"conversation_id": pk, "size": sum(file.size for file in files)}
        return render(None, "chat/files/listing.html", context | _page_of(files, request))

    return await Viewer(user).render(draw)


@fragment
async def changes(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    def draw() -> HttpResponse:
        run = readable_run(user, pk)
        context = {"run": run, **_page_of(list(run.changes.all()), request)}
        return render(None, "chat/files/run_changes.html", context)

    return await Viewer(user).render(draw)


@fragment
async def preview(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    version = await _find(file_versions.present_version, request, user, pk)
    return await _show(request, user, version, "preview", partial(preview_of, user, version))


@fragment
async def preview_of_run(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    version = await _find(file_versions.version_left_by, request, user, pk)
    return await _show(request, user, version, "preview", partial(preview_of, user, version), pk)


@fragment
async def diff(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    version = await _find(file_versions.version_left_by, request, user, pk)
    if not version.change or version.change.run_id != pk:
        raise not_found("file")
    return await _show(request, user, version, "diff", partial(diff_of, user, version.change), pk)


@fragment
async def linked_file(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    """Follows a link or an image in Markdown. The path is a key, and can name no route."""
    version = await _find(file_versions.present_version, request, user, pk)
    return HttpResponseRedirect(address_of(version))


@fragment
async def linked_file_of_run(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    version = await _find(file_versions.version_left_by, request, user, pk)
    return HttpResponseRedirect(address_of(version))


def _page_of(files: Sequence[Any], request: HttpRequest) -> dict[str, Any]:
    query = request.GET.get("q", "")
    wanted = query.strip().casefold()
    found = [file for file in files if wanted in file.path.casefold()]
    return {
        "count": len(files),
        "query": query,
        "is_searchable": query or len(files) >= SEARCHABLE_FROM,
        "page": Paginator(found, FILES_PER_PAGE).get_page(request.GET.get("page")),
    }


async def _find(
    finder: Callable[[User, UUID, str], FileVersion], request: HttpRequest, user: User, pk: UUID
) -> FileVersion:
    return await Viewer(user).render(finder, user, pk, request.GET.get("path", ""))


async def _show(
    request: HttpRequest,
    user: User,
    version: FileVersion,
    view: str,
    read: Callable[[], Awaitable[dict[str, Any]]],
    run_id: UUID | None = None,
) -> HttpResponse:
    """A panel that follows the chat sends the `state` that it shows, and no file is read twice."""
    change = version.change if version.change and version.change.run_id == run_id else None
    address = address_of(version)
    state = f"{address} {bool(change and change.run.is_undone)}"
    if request.GET.get("state") == state:
        return HttpResponse(status=204)
    context = {
        "file": version.file,
        "address": address,
        "state": state,
        "view": view,
        "run_id": run_id,
        "change": change,
        "has_diff": change and may_be_text(change.path),
    }
    try:
        context |= await read()
    except Problem as problem:
        context["problem"] = problem.message
    return await Viewer(user).render(render, None, f"chat/files/{view}.html", context)
