"""A conversation's workspace, and what a run did to it."""

from django.http import HttpRequest, StreamingHttpResponse
from ninja import Router

from agents import db
from agents.api import schemas
from agents.api.auth import caller
from agents.api.downloads import DOWNLOAD_REPLY, download
from agents.api.events import read_run
from agents.chats import files
from agents.runner import controls

router = Router(tags=["files"], by_alias=True)


class File(schemas.Schema):
    path: str
    size: int


class Files(schemas.Schema):
    files: list[File]


@router.get("/conversations/{id}/files", url_name="files", response=Files)
async def list_files(request: HttpRequest, id: str) -> Files:
    """The workspace of the thread on show."""
    user = caller(request)
    shown = await db.read_for(user.username, files.files_shown, user, id)
    return Files(files=[File(path=file.path, size=file.size) for file in shown])


@router.get(
    "/conversations/{id}/files/{path:path}",
    url_name="file",
    response={200: None},
    openapi_extra=DOWNLOAD_REPLY,
)
async def get_file(request: HttpRequest, id: str, path: str) -> StreamingHttpResponse:
    user = caller(request)
    opened = await db.read_for(user.username, files.open_shown, user, id, path)
    return await download(opened.file, path, opened.size)


@router.get(
    "/runs/{id}/changes/{path:path}",
    url_name="changed_file",
    response={200: None},
    openapi_extra=DOWNLOAD_REPLY,
)
async def get_changed_file(
    request: HttpRequest, id: str, path: str, side: files.Side = "after"
) -> StreamingHttpResponse:
    """One of the run's `changes`, as the run found the file or as it left it."""
    user = caller(request)
    opened = await db.read_for(user.username, files.open_changed, user, id, path, side)
    return await download(opened.file, path, opened.size)


@router.post("/runs/{id}/undo", url_name="undo", response=schemas.Run)
async def undo_run(request: HttpRequest, id: str) -> schemas.Run:
    """Puts the files that the run changed back as they were. Repeating it changes nothing."""
    await controls.set_undone(caller(request), id, is_undone=True)
    return await read_run(caller(request), id)


@router.post("/runs/{id}/redo", url_name="redo", response=schemas.Run)
async def redo_run(request: HttpRequest, id: str) -> schemas.Run:
    """Takes an undo back."""
    await controls.set_undone(caller(request), id, is_undone=False)
    return await read_run(caller(request), id)
