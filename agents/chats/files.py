"""A chat's workspace, as the people who may see the chat are shown it."""

from typing import IO

from django.contrib.auth.models import User

from agents.chats.staff_access import note_read
from agents.errors import not_found
from agents.models import Conversation
from agents.runs.turns import runs_on_thread
from agents.workspace.contents import open_file
from agents.workspace.listing import WorkspaceFile, listing_of


def files_shown(user: User, conversation_id: object) -> list[WorkspaceFile]:
    """Returns the files of the thread on show, by path."""
    files = _files_of(readable_chat(user, conversation_id))
    return [files[path] for path in sorted(files)]


def open_shown(user: User, conversation_id: object, path: str) -> IO[bytes]:
    conversation = readable_chat(user, conversation_id)
    try:
        return open_file(conversation.pk, _files_of(conversation)[path])
    except (KeyError, FileNotFoundError):
        raise not_found("file") from None


def readable_chat(user: User, conversation_id: object) -> Conversation:
    conversation = Conversation.objects.visible_to(user).defer("preamble").find(conversation_id)
    note_read(user, conversation.pk)
    return conversation


def _files_of(conversation: Conversation) -> dict[str, WorkspaceFile]:
    return listing_of(conversation.pk, runs_on_thread(conversation)).files
