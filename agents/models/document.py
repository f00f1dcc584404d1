from typing import Self

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.documents.checks import extension_of
from agents.models.agent import Agent
from agents.models.base import FindingQuerySet, UUIDModel
from agents.models.worded import NotesField, WordedModel


def _stored_name(document: "Document", uploaded_name: str) -> str:
    return f"documents/{document.pk}"


class DocumentQuerySet(FindingQuerySet["Document"]):
    def pending(self) -> Self:
        return self.exclude(state__in=[Document.State.READY, Document.State.FAILED])


class Document(UUIDModel, WordedModel):
    """A file that an agent's `search_knowledge` looks in."""

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        READING = "reading", _("Reading")
        EMBEDDING = "embedding", _("Embedding")
        READY = "ready", _("Ready")
        FAILED = "failed", _("Failed")

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="documents")
    name = models.CharField(max_length=255)
    file = models.FileField(upload_to=_stored_name)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    # Why it failed, or why it can be found only by its words.
    problem = models.TextField(blank=True)
    # What was guessed or left out in reading it.
    notes = NotesField(default=list, db_default=[], blank=True)
    passage_count = models.PositiveIntegerField(default=0)
    # The first this many passages have a vector by `embedding_model`. Any others' are outdated.
    embedded_count = models.PositiveIntegerField(default=0)
    embedding_model = models.CharField(max_length=200, blank=True)
    # Whoever last asked for it to be indexed, and is charged for its embeddings.
    payer = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, editable=False, related_name="+"
    )
    worker = models.UUIDField(null=True, editable=False, help_text="The process that indexes it.")
    # When its passages were made. It is null for those of an earlier release.
    read_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("document")

    def __str__(self) -> str:
        return self.name

    @property
    def extension(self) -> str:
        return extension_of(self.name)

    @property
    def is_pending(self) -> bool:
        return self.state not in {self.State.READY, self.State.FAILED}


class Passage(models.Model):
    """A part of a document, which is what a search returns.

    `terms` reaches the full-text index by a generated column on PostgreSQL, and by triggers on
    SQLite, where a migration that rebuilds this table drops them and must create them again.
    """

    document = models.ForeignKey(Document, models.CASCADE, related_name="passages")
    text = models.TextField()
    terms = models.TextField()
    # 32-bit floats.
    embedding = models.BinaryField(default=b"")

    class Meta:
        # SQLite can then tell whose a matching passage is without reading its wide row.
        indexes = [models.Index(fields=["id", "document"], name="passage_owner")]

    def __str__(self) -> str:
        return self.text[:50]
