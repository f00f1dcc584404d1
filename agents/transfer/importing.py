"""An import that comes whole in one request, whose reply is the outcome."""

import asyncio
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from django.contrib.auth.models import User
from django.core.files.move import file_move_safe
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.http import HttpRequest
from django.urls import reverse

from agents import db
from agents.errors import Refusal
from agents.models import Token
from agents.models.storage import require_room
from agents.models.token import bearer_secret
from agents.transfer import limits
from agents.transfer.background import detach, in_own_process
from agents.transfer.chat_by_chat import import_file
from agents.transfer.outcome import Outcome
from agents.transfer.rows import Importer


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
    if path != reverse("api:import") or (secret := bearer_secret(authorization)) is None:
        return 0
    with suppress(*db.OUTAGE):
        if await db.look_up(Token.objects.user_for, secret):
            if size <= limits.MAX_FILE_BYTES:
                require_room(2 * size, gettempdir())  # The file is copied out of its request.
            return limits.MAX_FILE_BYTES
    return 0


async def _import(upload: Path, importer: Importer, folder: ExitStack) -> Outcome:
    try:
        return await in_own_process(_import_and_delete, upload, importer)
    finally:
        await asyncio.to_thread(folder.close)


def _import_and_delete(upload: Path, importer: Importer) -> Outcome:
    with upload.open("rb") as file:
        upload.unlink()  # The system then frees it even if the server is killed.
        return import_file(file, importer)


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
