from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from agents.models.base import FindingQuerySet, UUIDModel
from agents.models.conversation import Conversation, shared_with
from agents.models.worded import WordedModel

_UNREAD = models.Q(is_read=False)


class NotificationQuerySet(FindingQuerySet["Notification"]):
    def shown_to(self, user: User) -> Self:
        """Selects the user's own, in the chats that they may still open."""
        has_chat = models.Q(conversation__owner=user) | models.Q(conversation__in=shared_with(user))
        return self.filter(has_chat, user=user, conversation__deleted_at=None)

    def unread(self) -> Self:
        return self.filter(_UNREAD)


class Notification(UUIDModel):
    """Word to a run's sender that it has ended, or wants something of them."""

    class Kind(models.TextChoices):
        NEEDS_APPROVAL = "needs_approval"
        LIMIT = "limit"
        FAILED = "failed"
        DONE = "done"

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    run = models.ForeignKey("Run", models.CASCADE, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    is_read = models.BooleanField(default=False)
    # Set while what it asks for is still wanted.
    is_open = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    objects = NotificationQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at", "pk"]
        # These are partial, since SQLite cannot look `NOT is_read` up in a column of an index.
        indexes = [
            models.Index(fields=["user", "-created_at"]),
            models.Index(fields=["user", "-created_at"], condition=_UNREAD, name="unread_by_user"),
            models.Index(
                fields=["user", "conversation", "-created_at"],
                condition=_UNREAD,
                name="unread_by_chat",
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["conversation", "kind"],
                condition=models.Q(is_open=True),
                name="one_open_notification_of_a_kind",
            )
        ]

    def __str__(self) -> str:
        return self.kind


def every_kind() -> list[str]:
    return list(Notification.Kind.values)


class NotificationSettings(WordedModel):
    """How one person is told of their notifications when they are away."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    by_mail = models.BooleanField(default=False)
    # Whoever has a webhook's address can post to it, so only its host is ever shown.
    encrypted_webhook_url = models.TextField(blank=True)
    webhook_host = models.CharField(max_length=300, blank=True)
    kinds = models.JSONField(default=every_kind)
    includes_text = models.BooleanField(default=False)
    # These two come from the request that last saved the row, since a delivery has no request.
    language = models.CharField(max_length=20, blank=True)
    origin = models.TextField(blank=True)
    # Why the latest delivery by each way failed, if it did.
    mail_problem = models.TextField(blank=True)
    webhook_problem = models.TextField(blank=True)

    def __str__(self) -> str:
        return str(self.user)

    @property
    def ways(self) -> list[str]:
        is_on = {Delivery.Way.MAIL: self.by_mail, Delivery.Way.WEBHOOK: self.webhook_host}
        return [way.value for way in is_on if is_on[way]]


class Delivery(models.Model):
    """A notification that has yet to be sent by one way. The worker that deletes it sends it."""

    class Way(models.TextChoices):
        MAIL = "mail"
        WEBHOOK = "webhook"

    notification = models.ForeignKey(Notification, models.CASCADE, related_name="deliveries")
    way = models.CharField(max_length=10, choices=Way)
    due_at = models.DateTimeField(db_index=True)
    failures = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["notification", "way"], name="one_delivery_each_way")
        ]

    def __str__(self) -> str:
        return self.way
