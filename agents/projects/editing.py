"""A project's name and instructions, and which chats it holds."""

from django.contrib.auth.models import User
from django.db import transaction

from agents.errors import Refusal
from agents.models import Conversation, Project
from agents.models.base import take_turn
from agents.models.conversation import lock_conversation
from agents.models.project import MAX_INSTRUCTIONS_LENGTH, MAX_NAME_LENGTH, hold_project
from agents.projects.access import hold_to_edit, save_change
from agents.runs.text import check_text
from agents.runs.versions import publish_change, tell_members
from agents.wording import Wording

MAX_OWNED = 200


@transaction.atomic
def create(user: User, name: str, instructions: str = "") -> Project:
    project = Project(owner=user, name=_name(name), instructions=_instructions(instructions))
    take_turn(f"projects of {user.pk}")
    if Project.objects.filter(owner=user).count() >= MAX_OWNED:
        raise Refusal(
            409, "too_many", "You can own {limit} projects. Delete one first.", limit=MAX_OWNED
        )
    save_change(project)
    return project


@transaction.atomic
def change(
    user: User,
    project_id: object,
    *,
    name: str | None = None,
    instructions: str | None = None,
    instead_of: str | None = None,
) -> None:
    """`instead_of` is the instructions that the editor began from, so that none are lost unseen."""
    project = hold_to_edit(user, project_id)
    if name is not None:
        project.name = _name(name)
    if instructions is not None:
        stored, project.instructions = project.instructions, _instructions(instructions)
        if instead_of is not None and _lines(stored) not in map(_lines, (instead_of, instructions)):
            raise Refusal(
                409,
                "changed_meanwhile",
                "The instructions were changed while you were editing. Save again to replace them.",
            )
    save_change(project)


@transaction.atomic
def move_chat(user: User, conversation_id: object, project_id: object | None) -> None:
    """Puts the user's own chat into a project, or with None into none."""
    project = None if project_id is None else hold_project(user, project_id)
    chat = Conversation.objects.owned_by(user).only("pk").find(conversation_id)
    lock_conversation(chat.pk)
    publish_change(chat.pk, project=project)
    tell_members(chat.pk, is_going=True)


def _name(name: str) -> str:
    return check_text(" ".join(name.split()), Wording("The name"), MAX_NAME_LENGTH)


def _instructions(text: str) -> str:
    label = Wording("The text of the instructions")
    return check_text(text, label, MAX_INSTRUCTIONS_LENGTH, required=False)


def _lines(text: str) -> list[str]:
    """A browser does not keep the kind of a line's ending."""
    return text.strip().splitlines()
