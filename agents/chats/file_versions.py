"""Finds the version of a file that a page means: the present one, or that of an answer."""

from dataclasses import dataclass
from typing import IO
from uuid import UUID

from django.contrib.auth.models import User

from agents.chats.files import Side, readable_chat, readable_run
from agents.errors import Refusal, not_found
from agents.models import Conversation, FileChange
from agents.models.project import project_for
from agents.runs.turns import runs_on_thread
from agents.workspace.contents import open_file
from agents.workspace.listing import WorkspaceFile, listing_of


@dataclass(frozen=True)
class FileVersion:
    conversation_id: UUID
    file: WorkspaceFile
    # A change that has these bytes on that side, unless they are an attachment's.
    change: FileChange | None = None
    side: Side = "after"

    def open(self) -> IO[bytes]:
        try:
            return open_file(self.conversation_id, self.file)
        except FileNotFoundError:
            raise not_found("file") from None

    def read(self, size: int) -> bytes:
        with self.open() as opened:
            return opened.read(size)


def present_version(user: User, conversation_id: UUID, path: str) -> FileVersion:
    conversation = readable_chat(user, conversation_id)
    return _on_thread(user, conversation, runs_on_thread(conversation), path)


def version_left_by(user: User, run_id: UUID, path: str) -> FileVersion:
    """A run's own change counts even if it is undone. A file that it deleted is as it found it."""
    run = readable_run(user, run_id)
    if change := run.changes.filter(path=path).first():
        return sides_of(change)[-1]
    earlier = runs_on_thread(run.conversation, before=run.question_id)
    return _on_thread(user, run.conversation, [*earlier, run.pk], path)


def sides_of(change: FileChange) -> list[FileVersion]:
    """Returns the file before the change and after it, as far as there was one."""
    sides: tuple[Side, Side] = "before", "after"
    return [
        FileVersion(change.run.conversation_id, WorkspaceFile(change.path, content), change, side)
        for side, content in zip(sides, (change.before, change.after), strict=True)
        if content
    ]


def _on_thread(user: User, chat: Conversation, thread: list[UUID], path: str) -> FileVersion:
    conversation_id, project = chat.pk, project_for(user, chat.project_id)
    if not (file := listing_of(conversation_id, thread, project).files.get(path)):
        raise Refusal(404, "file_not_found", "There is no such file in this version of the chat.")
    if file.attachment:
        return FileVersion(conversation_id, file)
    changes = FileChange.objects.filter(run__conversation=conversation_id, path=path)
    change = (
        changes.filter(digest_after=file.content.digest)
        .select_related("run")
        .order_by("pk")
        .first()
    )
    if not change:  # A live run has changed it again just now.
        raise not_found("file")
    return FileVersion(conversation_id, file, change)
