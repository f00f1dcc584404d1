"""A chat's workspace, as the people who may see the chat are shown it."""

from contextlib import suppress
from typing import IO, Literal, NamedTuple

from django.contrib.auth.models import User

from agents.chats.staff_access import note_read
from agents.errors import not_found
from agents.models import Conversation, Run
from agents.models.project import project_for
from agents.runs.turns import runs_on_thread
from agents.workspace.contents import open_content, open_file
from agents.workspace.listing import WorkspaceFile, listing_of

Side = Literal["before", "after"]


class Opened(NamedTuple):
    file: IO[bytes]
    size: int


def files_shown(user: User, conversation_id: object) -> list[WorkspaceFile]:
    """Returns the files of the thread on show, by path."""
    files = _files_of(user, readable_chat(user, conversation_id))
    return [files[path] for path in sorted(files)]


def open_shown(user: User, conversation_id: object, path: str) -> Opened:
    conversation = readable_chat(user, conversation_id)
    try:
        file = _files_of(user, conversation)[path]
        return Opened(open_file(conversation.pk, file), file.size)
    except (KeyError, FileNotFoundError):
        raise not_found("file") from None


def open_changed(user: User, run_id: object, path: str, side: Side) -> Opened:
    """Opens a file as the run found it, or as it left it."""
    run = readable_run(user, run_id)
    change = run.changes.filter(path=path).first()
    if change and (content := change.before if side == "before" else change.after):
        with suppress(FileNotFoundError):
            return Opened(open_content(run.conversation_id, content.digest), content.size)
    raise not_found("file")


def readable_chat(user: User, conversation_id: object) -> Conversation:
    conversation = Conversation.objects.visible_to(user).defer("preamble").find(conversation_id)
    note_read(user, conversation.pk)
    return conversation


def readable_run(user: User, run_id: object) -> Run:
    run = Run.objects.visible_to(user).find(run_id)
    note_read(user, run.conversation_id)
    return run


def _files_of(user: User, conversation: Conversation) -> dict[str, WorkspaceFile]:
    project = project_for(user, conversation.project_id)
    return listing_of(conversation.pk, runs_on_thread(conversation), project).files
