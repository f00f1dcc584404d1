"""Deleting a project, and what becomes of those of a person who is deleted. Chats always stay."""

from django.contrib.auth.models import User
from django.db import transaction

from agents import db
from agents.models import Attachment, Conversation, Project, ProjectMember
from agents.models.project import hold_project
from agents.projects import files
from agents.projects.access import hold_as_owner, save_change, tell_people


async def delete(owner: User, project_id: object) -> None:
    @transaction.atomic
    def remove() -> list[Attachment]:
        return _remove(hold_as_owner(owner, project_id))

    await files.clear_away(await db.write(remove))


@transaction.atomic
def pass_on_projects(person: User) -> None:
    """Gives each of the person's projects to one of its editors, or deletes it if it has none."""
    for pk in Project.objects.filter(owner=person).order_by("pk").values_list("pk", flat=True):
        project = hold_project(person, pk)
        if heir := _heir_to(project):
            project.members.filter(user=heir).delete()
            project.owner = heir
            save_change(project)
        else:
            _remove(project)
    for member in ProjectMember.objects.filter(user=person).select_related("project"):
        member.delete()
        tell_people(member.project)


def _heir_to(project: Project) -> User | None:
    """Returns the editor who was added first, or else the oldest account in a group that edits."""
    editors = project.members.filter(role=ProjectMember.Role.EDIT)
    people = User.objects.filter(is_active=True).exclude(pk=project.owner_id)
    if named := editors.filter(user__in=people).first():
        return named.user
    return people.filter(groups__in=editors.values("group")).order_by("pk").first()


def _remove(project: Project) -> list[Attachment]:
    """Deletes the project, and returns its files, which are then nobody's."""
    tell_people(project)
    Conversation.objects.filter(project=project).lock()
    loose = files.let_go(files.files_of(project))
    project.delete()
    return loose
