from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from agents.models.base import FindingQuerySet, UUIDModel

MAX_NOTE_LENGTH = 80


class InviteQuerySet(FindingQuerySet["Invite"]):
    def open(self) -> Self:
        """An invite is no better than its maker's right to make it."""
        return self.filter(
            used_at=None,
            expires_at__gt=timezone.now(),
            made_by__is_active=True,
            made_by__is_superuser=True,
        )


class Invite(UUIDModel):
    """A link with which one person can make an account."""

    digest = models.CharField(max_length=64, unique=True, editable=False)
    note = models.CharField(max_length=MAX_NOTE_LENGTH, blank=True)
    is_staff = models.BooleanField(default=False)
    groups = models.ManyToManyField("auth.Group", blank=True, related_name="+")
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)

    objects = InviteQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.note or f"Invite {str(self.pk)[:8]}"
