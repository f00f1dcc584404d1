"""What a conversation is to each person."""

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import models
from django.utils.translation import gettext_lazy as _


class Member(models.Model):
    """A teammate with whom a conversation is shared."""

    class Role(models.TextChoices):
        WATCH = "watch", _("Can watch")
        TAKE_PART = "take_part", _("Can take part")

    conversation = models.ForeignKey("Conversation", models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["conversation", "user"], name="one_role")]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"


class GroupShare(models.Model):
    """A group with which a conversation is shared: whoever is in it at the time."""

    conversation = models.ForeignKey("Conversation", models.CASCADE, related_name="group_shares")
    group = models.ForeignKey(Group, models.CASCADE, related_name="+")
    role = models.CharField(max_length=10, choices=Member.Role)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["conversation", "group"], name="one_role_for_a_group")
        ]

    def __str__(self) -> str:
        return f"{self.group} ({self.role})"


class Filing(models.Model):
    """Where one person has put a conversation in their own list."""

    class Place(models.TextChoices):
        PINNED = "pinned"
        ARCHIVED = "archived"

    conversation = models.ForeignKey("Conversation", models.CASCADE, related_name="filings")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, db_index=False)
    place = models.CharField(max_length=10, choices=Place)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["conversation", "user"], name="one_place")]
        indexes = [models.Index(fields=["user", "place"])]

    def __str__(self) -> str:
        return self.place
