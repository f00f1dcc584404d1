"""Who besides its owner may use a project, or edit it."""

from typing import Any

from django.contrib.auth.models import Group, User
from django.db import transaction

from agents.errors import Refusal
from agents.models import ProjectMember
from agents.models.project import hold_project
from agents.models.users import refuse_if_deactivated
from agents.projects.access import hold_as_owner, save_change, tell_people

MAX_MEMBERS = 200


@transaction.atomic
def share(owner: User, project_id: object, who: User | Group, role: str) -> None:
    """Adds a person or a group, or gives them another role."""
    project = hold_as_owner(owner, project_id)
    if role not in ProjectMember.Role.values:
        raise Refusal(422, "invalid_request", "role must be use or edit.")
    if who == owner:
        raise Refusal(422, "invalid_request", "It is your own project.")
    if isinstance(who, User):
        refuse_if_deactivated(who)
    if project.members.exclude(**_naming(who)).count() >= MAX_MEMBERS:
        raise Refusal(
            409,
            "too_many",
            "A project can be shared with {limit} people and groups.",
            limit=MAX_MEMBERS,
        )
    project.members.update_or_create(defaults={"role": role}, **_naming(who))
    save_change(project)


@transaction.atomic
def unshare(user: User, project_id: object, who: User | Group) -> None:
    """The owner removes anybody, and a person themselves. Their chats stay theirs."""
    project = (hold_project if who == user else hold_as_owner)(user, project_id)
    tell_people(project)
    if not project.members.filter(**_naming(who)).delete()[0]:
        raise Refusal(404, "member_not_found", "The project is not shared with them.")


def _naming(who: User | Group) -> dict[str, Any]:
    return {"user" if isinstance(who, User) else "group": who}
