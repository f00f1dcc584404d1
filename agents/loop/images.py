"""Which of a chat's images a model is sent. An attachment's scaled copy is stored."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import anyio
from django.db import IntegrityError

from agents import db
from agents.documents.scaling import scaled_data_url
from agents.errors import ToolError
from agents.llm.dialect import IMAGES, ChatMessage
from agents.llm.images import Image, images_in, most_images, refusal_note, with_images
from agents.loop.targets import Target
from agents.models import Attachment, ScaledImage, Step
from agents.models.workspace import Content
from agents.runs.history import tool_round
from agents.tools.child import run_in_child
from agents.wording import Wording, joined
from agents.workspace.listing import WorkspaceFile
from agents.workspace.live import Workspace

SCALE_SECONDS = 60

# The largest image takes a gigabyte to scale.
_scaling = asyncio.Semaphore(2)


@dataclass(frozen=True)
class MadeImage:
    name: str
    content: Content


def round_with_images(
    text: str, replay: dict[str, Any], calls: Sequence[Step]
) -> list[ChatMessage]:
    """A model sees what its calls made only in their own turn. Later ones have the paths."""
    asking, *results = tool_round(text, replay, calls)
    for call, result in zip(calls, results, strict=True):
        if made := [MadeImage(i["path"], Content(i["digest"], i["size"])) for i in call.images]:
            result[IMAGES] = made
    return [asking, *results]


class PromptImages:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._copies: dict[object, ScaledImage] = {}

    async def loaded(
        self, messages: list[ChatMessage], target: Target
    ) -> tuple[list[ChatMessage], str]:
        """Turns the newest images into data URLs. The note tells people of the others."""
        files: list[Attachment | MadeImage] = images_in(messages)
        if not files:
            return messages, ""
        most = most_images(target.endpoint) if target.facts.can_see_images else 0
        origin = target.endpoint.origin(target.model)
        shown: dict[object, Image] = {}
        unreadable, refused = [], []
        while files and len(shown) < most:
            copy = await self._copy_of(file := files.pop())
            if not copy.data_url:
                unreadable += [] if self._is_replaced(file) else [file.name]
            elif origin in copy.refused_by:
                refused.append(file.name)
            else:
                shown[file] = Image(copy.data_url, file.name, file)
        older = [file for file in files if isinstance(file, Attachment)]
        notes = [_unreadable_note(unreadable), refusal_note(refused), _older_note(older, most)]
        return [with_images(message, shown.get) for message in messages], joined(" ", notes)

    async def note_refused(self, images: list[Image], target: Target) -> None:
        """For those that a call did without, and then succeeded."""
        for copy in (self._copies[image.key] for image in images):
            copy.refused_by.append(target.endpoint.origin(target.model))
            if copy.pk:
                stored = ScaledImage.objects.filter(pk=copy.pk)
                await db.write(stored.update, refused_by=copy.refused_by)

    def _is_replaced(self, file: Attachment | MadeImage) -> bool:
        """A continued answer may name an image that it went on to replace, which is not kept."""
        now = self._workspace.now.files.get(file.name)
        return isinstance(file, MadeImage) and file.content != (now and now.content)

    async def _copy_of(self, file: Attachment | MadeImage) -> ScaledImage:
        if file not in self._copies:
            self._copies[file] = await self._find_or_scale(file)
        return self._copies[file]

    async def _find_or_scale(self, file: Attachment | MadeImage) -> ScaledImage:
        """After a failure that is not the image's, nothing is stored, and a later run tries."""
        copy = ScaledImage()
        with suppress(ToolError, TimeoutError, IntegrityError):
            if isinstance(file, MadeImage):
                copy.data_url = await self._scaled(WorkspaceFile(file.name, file.content))
            elif stored := await db.read(ScaledImage.objects.filter(pk=file.pk).first):
                return stored
            else:
                attached = WorkspaceFile(file.name, Content(file.digest, file.size), file)
                copy = ScaledImage(attachment_id=file.pk, data_url=await self._scaled(attached))
                await db.write(copy.save, force_insert=True)
        return copy

    async def _scaled(self, file: WorkspaceFile) -> str:
        async with _scaling:
            data = await self._workspace.read(file)
            with anyio.fail_after(SCALE_SECONDS):
                return await run_in_child(scaled_data_url, data)


def _unreadable_note(names: list[str]) -> str:
    note = Wording(
        "The model goes without {names}: damaged, missing or too large to scale.",
        names=", ".join(names),
    )
    return note if names else ""


def _older_note(files: list[Attachment], most: int) -> str:
    blind = Wording("This model does not take images, so it is told only their names.")
    newest = Wording("Older images were left out: this model is sent the newest {most}.", most=most)
    return (newest if most else blind) if files else ""
