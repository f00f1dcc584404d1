"""Saves what a call has changed in the workspace, together with its result: both, or neither."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import anyio
from django.utils import timezone

from agents import db
from agents.documents.checks import image_type_of
from agents.errors import ToolError
from agents.loop.context import AgentContext
from agents.loop.results import worded
from agents.models import FileChange, Step
from agents.tools import ToolFile
from agents.workspace.live import Changes, NewFile, Snapshot, Workspace
from agents.workspace.paths import free_name, name_from, some_of

MAX_IMAGES = 8
MAX_IMAGE_BYTES = 20 * 1024 * 1024
# Enough for the signature of any image.
_HEAD_BYTES = 64

OVERTAKEN = (
    "Not saved: another call changed {paths} meanwhile, and its work would be lost. "
    "Use another name, or look at what is there and then try again."
)


@dataclass
class Call:
    """A tool call, as the workspace's own tools know it."""

    context: AgentContext
    step: Step
    # Once its changes are recorded, the step has its result, and no cancel takes that back.
    is_saved: bool = False

    @property
    def workspace(self) -> Workspace:
        return self.context.execution.workspace

    def check_not_overtaken(self, changes: Changes, revision: int) -> None:
        """Raises ToolError if changes that were made from that revision would replace another's.

        The model then knows of those, so its next try passes.
        """
        files, now = self.context.files, self.workspace.now
        if paths := files.overtaken(_differing(changes, now), now, revision):
            files.learn_of(paths, now)
            raise ToolError(OVERTAKEN.format(paths=some_of(paths)))

    async def save(
        self, changes: Changes, text: str = "", empty_folders: Collection[str] | None = None
    ) -> str:
        """Returns the text with the changed paths. Call it with the workspace held.

        Up to the commit a cancel or a ToolError leaves everything as it was.
        """
        before = self.workspace.now
        changes = _differing(changes, before)
        folders = before.empty_folders if empty_folders is None else empty_folders
        after = await asyncio.to_thread(before.after, changes, folders)
        result = worded(text, describe_changes(changes, before, after) or "[No file changed.]")
        if not changes:
            self.workspace.now = after
            return result
        images = await asyncio.to_thread(lambda: list(islice(_images_in(changes), MAX_IMAGES)))
        stored = await self.workspace.store(changes)
        row = Step.objects.filter(pk=self.step.pk)
        ended = {"state": Step.State.DONE, "ended_at": timezone.now(), "acted": True}
        save_step = partial(row.update, result=result, images=images, **ended)
        await anyio.lowlevel.checkpoint_if_cancelled()
        try:
            is_saved = await self.workspace.commit(after, stored, save_step)
        except db.OUTAGE:
            self.step.is_undoable = False  # The commit may have landed, and its reply been lost.
            raise
        if not is_saved:
            await self.context.execution.halt()
        self.step.result, self.step.images, self.is_saved = result, images, True
        self.context.files.changed.update(changes)
        self.context.files.learn_of(changes, after)
        return result

    async def save_files(self, files: Sequence[ToolFile], text: str) -> None:
        """Saves what any tool has returned, each file under a name that is free."""
        async with self.workspace.held() as now:
            paths = (*now.files, *now.empty_folders)
            taken = {path.partition("/")[0].casefold() for path in paths}
            changes = {}
            for file in files:
                name = free_name(name_from(file.name), taken)
                taken.add(name.casefold())
                changes[name] = await NewFile.holding(file.data)
            await self.save(changes, text)


# The loop sets it in each call's task.
current_call: ContextVar[Call] = ContextVar("current_call")


def describe_changes(paths: Collection[str], before: Snapshot, after: Snapshot) -> str:
    """Words for a model what has become of these paths."""
    kinds = {
        FileChange.Kind.CREATED: (False, True),
        FileChange.Kind.CHANGED: (True, True),
        FileChange.Kind.DELETED: (True, False),
    }
    lines = []
    for kind, existed in kinds.items():
        if found := [p for p in paths if (p in before.files, p in after.files) == existed]:
            lines.append(f"[Files {kind.value}: {some_of(found)}]")
    return "\n".join(lines)


def _differing(changes: Changes, now: Snapshot) -> Changes:
    return {path: new for path, new in changes.items() if not _is_as_before(path, new, now)}


def _is_as_before(path: str, new: NewFile | None, before: Snapshot) -> bool:
    file = before.files.get(path)
    return (new and new.content) == (file and file.content)


def _images_in(changes: Changes) -> Iterator[dict[str, Any]]:
    for path in sorted(changes):
        if (new := changes[path]) and new.content.size <= MAX_IMAGE_BYTES:
            with new.open() as file:
                head = file.read(_HEAD_BYTES)
            if image_type_of(head):
                yield {"path": path, **new.content._asdict()}
