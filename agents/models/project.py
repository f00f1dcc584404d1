"""A project gives its instructions and files to the chats that it holds."""

from typing import Any, Self
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.models.base import FindingQuerySet, UUIDModel, as_uuid, take_turn

MAX_NAME_LENGTH = 100
MAX_INSTRUCTIONS_LENGTH = 20_000


def _shares_of(user: User) -> "models.QuerySet[ProjectMember, Any]":
    groups = User.groups.through.objects.filter(user=user.pk).values("group")
    return ProjectMember.objects.filter(models.Q(user=user.pk) | models.Q(group__in=groups))


class ProjectQuerySet(FindingQuerySet["Project"]):
    def listed_for(self, user: User) -> Self:
        """Selects those that the user may see and use. Being staff opens none."""
        shared = _shares_of(user).values("project")
        return self.filter(models.Q(owner=user.pk) | models.Q(pk__in=shared))

    def editable_by(self, user: User) -> Self:
        shared = _shares_of(user).filter(role=ProjectMember.Role.EDIT).values("project")
        return self.filter(models.Q(owner=user.pk) | models.Q(pk__in=shared))


class Project(UUIDModel):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="projects")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    instructions = models.TextField(max_length=MAX_INSTRUCTIONS_LENGTH, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # When its name, instructions, files or people last changed.
    updated_at = models.DateTimeField(default=timezone.now)

    objects = ProjectQuerySet.as_manager()

    class Meta:
        ordering = ["-updated_at", "id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])


class ProjectMember(models.Model):
    """A person or a group with whom a project is shared."""

    class Role(models.TextChoices):
        USE = "use", _("Can use")
        EDIT = "edit", _("Can edit")

    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    group = models.ForeignKey(Group, models.CASCADE, null=True, blank=True)
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "user"], name="one_project_role_a_person"),
            models.UniqueConstraint(fields=["project", "group"], name="one_project_role_a_group"),
            models.CheckConstraint(
                condition=models.Q(user__isnull=False, group__isnull=True)
                | models.Q(user__isnull=True, group__isnull=False),
                name="project_member_is_person_or_group",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.user or self.group} ({self.role})"


def project_for(user: User, project_id: UUID | None) -> Project | None:
    """Returns a chat's project, unless the user is outside it. For no project it reads nothing."""
    return Project.objects.listed_for(user).filter(pk=project_id).first() if project_id else None


def hold_project(user: User, pk: object) -> Project:
    """Finds one that the user may use, and keeps it and its people so until the transaction ends.

    This comes before the lock of any conversation.
    """
    project_id = as_uuid(pk, "project")
    take_turn(f"project {project_id}")
    return Project.objects.listed_for(user).find(project_id)
