"""What each of a project's people may do to it, and how they hear of a change."""

from django.contrib.auth.models import User
from django.utils import timezone

from agents import broadcast
from agents.errors import Refusal
from agents.models import Project
from agents.models.project import hold_project
from agents.models.users import people_in


def may_edit(user: User, project: Project) -> bool:
    is_owner = project.owner_id == user.pk
    return is_owner or Project.objects.editable_by(user).filter(pk=project.pk).exists()


def require_editor(user: User, project: Project) -> Project:
    if not may_edit(user, project):
        raise Refusal(403, "forbidden", "You can use this project, but not change it.")
    return project


def hold_to_edit(user: User, project_id: object) -> Project:
    return require_editor(user, hold_project(user, project_id))


def hold_as_owner(user: User, project_id: object) -> Project:
    if (project := hold_project(user, project_id)).owner_id != user.pk:
        raise Refusal(403, "forbidden", "Only the project's owner can do that.")
    return project


def save_change(project: Project) -> None:
    project.updated_at = timezone.now()
    project.save()
    tell_people(project)


def tell_people(project: Project) -> None:
    """Tells those who have it now. Their pages hear once the transaction has committed."""
    by_name = project.members.exclude(user=None).values_list("user", flat=True)
    for user_id in {project.owner_id, *by_name, *people_in(project.members.values("group"))}:
        broadcast.status_changed(user_id)
