"""An import that comes whole in one request, whose reply is the outcome."""

import asyncio
import contextvars
import pickle
import shutil
from collections.abc import Callable, Coroutine
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.core.files.move import file_move_safe
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.http import HttpRequest
from django.urls import reverse

from agents import db
from agents.chats.notices import announce_imports
from agents.errors import Refusal, ToolError
from agents.models import Token
from agents.models.storage import require_room
from agents.tools.child import run_in_child
from agents.transfer import child, limits
from agents.transfer.limits import BadFile
from agents.transfer.moving_in import import_file
from agents.transfer.outcome import Outcome
from agents.transfer.rows import Importer

T = TypeVar("T")

# Each import has a process, and a connection to the database.
_processes = asyncio.Semaphore(2)
_tasks: set[asyncio.Task[Any]] = set()


async def import_upload(request: HttpRequest, user: User) -> Outcome:
    """Imports the request's file. Once that has come, it finishes even if the sender leaves."""
    with ExitStack() as stack:
        upload = Path(stack.enter_context(TemporaryDirectory(prefix="stopproject-")), "upload")
        agent_id = await asyncio.to_thread(_receive, request, upload)
        importer = await db.read(Importer.of, user, agent_id)
        work = detach(_import(upload, importer, stack.pop_all()))
    return await asyncio.shield(work)


async def body_limit_for(path: str, authorization: str, size: int) -> int:
    """Only somebody with a token may send the API a file that is over the limit on uploads."""
    scheme, _, token = authorization.partition(" ")
    if path != reverse("api:import") or scheme.lower() != "bearer":
        return 0
    with suppress(*db.OUTAGE):
        if await db.look_up(Token.objects.user_for, token.strip()):
            if size <= limits.MAX_FILE_BYTES:
                require_room(2 * size, gettempdir())  # The file is copied out of its request.
            return limits.MAX_FILE_BYTES
    return 0


async def in_own_process(function: Callable[..., T], *arguments: object) -> T:
    try:
        async with _processes:
            value, refusal = await run_in_child(child.call, pickle.dumps((function, arguments)))
    except ToolError as error:
        raise BadFile("The file could not be read. {error}", error=error) from None
    await announce_imports()
    if refusal:
        raise Refusal(*refusal)
    return value  # type: ignore[no-any-return]


def detach(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """Starts work that outlasts its request."""
    _tasks.add(task := asyncio.create_task(work, context=contextvars.Context()))
    task.add_done_callback(_forget)
    return task


def _forget(task: asyncio.Task[Any]) -> None:
    _tasks.discard(task)
    if not task.cancelled() and not isinstance(task.exception(), (Refusal, *db.OUTAGE)):
        task.result()  # The loop logs any other failure, which may have nobody left to await it.


async def _import(upload: Path, importer: Importer, folder: ExitStack) -> Outcome:
    try:
        return await in_own_process(import_file, upload, importer)
    finally:
        await asyncio.to_thread(folder.close)


def _receive(request: HttpRequest, path: Path) -> str:
    """The file is a form's field, or the whole body. Returns the agent that the form chose."""
    is_form = request.content_type == "multipart/form-data"
    source = request.FILES.get("file") if is_form else request
    if source is None:
        raise Refusal(422, "invalid_request", "No file was sent.")
    if isinstance(source, TemporaryUploadedFile):
        file_move_safe(source.temporary_file_path(), str(path))
    else:
        with path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
    return request.POST.get("agentId", "") if is_form else ""
