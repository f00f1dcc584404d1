"""The tools that write a text file in the workspace. They need no sandbox."""

import asyncio
from typing import Annotated

from pydantic import Field

from agents.chats.uploads import IMAGE_EXTENSIONS
from agents.documents import office
from agents.documents.checks import extension_of
from agents.errors import ToolError
from agents.loop.files import no_such_file
from agents.loop.saving import current_call
from agents.sizes import MEGABYTE
from agents.tools import tool
from agents.workspace.editing import replace_once
from agents.workspace.live import NewFile
from agents.workspace.paths import path_from

MAX_EDITED_BYTES = 10 * MEGABYTE
NEVER_TEXT = {"pdf", "zip", *office.EXTENSIONS, *IMAGE_EXTENSIONS} - {"rtf"}


@tool
async def write_file(path: str, text: str) -> str:
    """Create a text file in this conversation's workspace, or replace one.
    `path` is relative, such as `notes/plan.md`. The user can download the file."""
    call, path = current_call.get(), path_from(path)
    if (extension := extension_of(path)) in NEVER_TEXT:
        raise ToolError(
            f"Not written: a .{extension} file is not text, so it would not open. "
            "Make it with code, or choose a text format such as .md, .csv or .svg."
        )
    async with call.workspace.held():
        changes = {path: await NewFile.holding(text.encode())}
        call.check_not_overtaken(changes, call.context.files.revision_seen)
        return await call.save(changes)


@tool
async def edit_file(path: str, old: Annotated[str, Field(min_length=1)], new: str) -> str:
    """Replace some text in a file of this conversation's workspace.
    `old` must be in the file exactly once."""
    call, path = current_call.get(), path_from(path)
    async with call.workspace.held() as now:
        if not (file := now.files.get(path)):
            raise no_such_file(path, now)
        if file.size > MAX_EDITED_BYTES:
            limit = MAX_EDITED_BYTES // MEGABYTE
            raise ToolError(f"{path} is over {limit} MB, which is too large to edit this way.")
        data = await asyncio.to_thread(replace_once, await call.workspace.read(file), old, new)
        return await call.save({path: await NewFile.holding(data)})
