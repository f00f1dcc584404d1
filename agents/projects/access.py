"""What each of a project's people may do to it, and how they hear of a change."""

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from agents import broadcast
from agents.errors import Refusal
from agents.models import Project
from agents.models.project import hold_project

# One message to everybody then costs less than one to each.
MAX_TOLD_SINGLY = 50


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
    members = project.members.all()
    is_member = Q(pk__in=members.values("user")) | Q(groups__in=members.values("group"))
    ids = User.objects.filter(is_member).values_list("pk", flat=True).distinct()
    people = {project.owner_id, *ids[:MAX_TOLD_SINGLY]}
    for user_id in people if len(people) < MAX_TOLD_SINGLY else [None]:
        broadcast.status_changed(user_id)
