"""The tool that runs code: on a copy of the workspace, whose changes are kept if it succeeds."""

import asyncio
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import IO, Literal

from agents.errors import ToolError
from agents.loop.saving import Call, current_call
from agents.models.workspace import Content
from agents.sandbox import running
from agents.sandbox.folders import Scan
from agents.sandbox.limits import Limits
from agents.tools import show_output, tool
from agents.tools.terminal import as_shown
from agents.workspace import sandboxing
from agents.workspace.live import Changes, NewFile, Snapshot
from agents.workspace.paths import some_of

# The output leaves room in a result for what is said of it.
LIMITS = Limits(kept_characters=16_000)
# For filling the folder beforehand, and storing its changes afterwards.
COPYING_SECONDS = 300
NOTHING_KEPT = "None of its changes to files were kept."
# Models that are used to a notebook end with a bare expression, and expect to see its value.
PRINTED_NOTHING = "[It printed nothing. This is a script, so use print() to see a value.]"


@tool(timeout=LIMITS.seconds + COPYING_SECONDS, is_available=lambda: bool(sandboxing.runtime()))
async def run_code(language: Literal["python", "shell"], code: str) -> str:
    """Run Python or a shell script on this conversation's files, and get what it prints.
    Its working folder is the workspace, which holds the attached files, so use relative paths. Only
    the files there outlast a call: not variables, nor /tmp. There is no network. Python has pandas,
    matplotlib, openpyxl and python-docx; pandas reads a large workbook far quicker than openpyxl.
    The user can download the files that you save, and is shown the images, such as a chart saved as
    PNG. If the code fails, none of its changes to files are kept."""
    call = current_call.get()
    if not (runtime := sandboxing.runtime()):
        raise ToolError("Not run: this server has no working sandbox.")
    async with call.workspace.held() as start:
        files = {path: file.content for path, file in start.files.items() if file.content.digest}
    async with call.context.services.folders.lease(call.workspace.run.conversation_id) as folder:
        await folder.bring_to(files, start.empty_folders, call.workspace.copier(start))
        with sandboxing.noting_failure():
            outcome = await running.run(runtime, language, code, folder.path, show_output, LIMITS)
        output = as_shown(outcome.output)
        try:
            _check_success(outcome)
            scan = await folder.scan()
            changes = await asyncio.to_thread(_changes_in, scan, files, folder.path)
            if language == "python" and not (output.strip() or changes):
                output = PRINTED_NOTHING
            return await _save(call, start, changes, scan, output)
        except ToolError as error:
            raise ToolError(f"{error} {NOTHING_KEPT}\n{output}".rstrip()) from None


def _check_success(outcome: running.Outcome) -> None:
    if outcome.limit:
        raise ToolError(LIMITS.describe(outcome.limit))
    if outcome.exit_code:
        raise ToolError(f"The code exited with status {outcome.exit_code}.")


def _changes_in(scan: Scan, found: Mapping[str, Content], folder: Path) -> Changes:
    written = {
        path: NewFile(Content(*content), partial(_opened, folder / path))
        for path, content in scan.files.items()
        if content != found.get(path)
    }
    return {**dict.fromkeys(found.keys() - scan.files.keys()), **written}


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


async def _save(call: Call, start: Snapshot, changes: Changes, scan: Scan, output: str) -> str:
    lines = [output.removesuffix("\n")]
    if scan.left_out:
        lines.append(f"[Not kept, being links or special files: {some_of(scan.left_out)}]")
    async with call.workspace.held() as now:
        call.check_not_overtaken(changes, start.revision)
        own = set(scan.empty_folders)
        folders = now.empty_folders - (start.empty_folders - own) | (own - start.empty_folders)
        return await call.save(changes, "\n".join(filter(None, lines)), folders)
