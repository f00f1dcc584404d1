from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from agents.models.base import FindingQuerySet, UUIDModel
from agents.models.conversation import Conversation
from agents.models.worded import NotesField

UNFINISHED_STATES = ("sending", "importing")


class ImportQuerySet(FindingQuerySet["Import"]):
    def unfinished(self) -> Self:
        return self.filter(state__in=UNFINISHED_STATES)


class Import(UUIDModel):
    """A file of chats that a person is sending from the page, or has sent.

    sending -> importing -> done | failed
    sending | importing -> cancelled
    """

    class State(models.TextChoices):
        SENDING = "sending"
        IMPORTING = "importing"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    # The agent for chats that name none. It is no key, since it is checked when it is used.
    agent_id = models.CharField(max_length=50, blank=True)
    name = models.CharField(max_length=255)
    size = models.PositiveBigIntegerField()
    # With the name and size, this tells whether a file that is chosen again is the same one.
    stamp = models.CharField(max_length=100, blank=True)
    received = models.PositiveBigIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.SENDING)
    worker = models.UUIDField(null=True)
    # How much of the file has been imported, as a fraction.
    progress = models.FloatField(default=0)
    outcome = models.JSONField(default=dict)
    failure = NotesField(default=list)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = ImportQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["user"],
                condition=models.Q(state__in=UNFINISHED_STATES),
                name="one_import_at_a_time",
            )
        ]

    def __str__(self) -> str:
        return self.name


def _stored_name(part: "ImportPart", uploaded_name: str) -> str:
    return f"imports/{part.pk}"


class ImportPart(UUIDModel):
    job = models.ForeignKey(Import, models.CASCADE, related_name="parts")
    offset = models.PositiveBigIntegerField()
    file = models.FileField(upload_to=_stored_name)

    def __str__(self) -> str:
        return f"{self.job}, from byte {self.offset}"


class ImportNotice(models.Model):
    """Word for open pages of a chat that was imported, from a process that cannot reach them."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    is_new = models.BooleanField()

    def __str__(self) -> str:
        return f"Notice of {self.conversation_id}"
