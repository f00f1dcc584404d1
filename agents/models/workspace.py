"""What runs have done to a chat's files. A workspace is not stored: it follows from these."""

from typing import NamedTuple

from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.models.base import UUIDModel

DIGEST_LENGTH = 64
MAX_PATH_BYTES = 1024


class Content(NamedTuple):
    """A file's bytes, by their SHA-256. The chat holds them as an attachment or a Blob."""

    digest: str
    size: int


def _stored_name(blob: "Blob", given_name: str) -> str:
    return f"workspaces/{blob.pk}"


class Blob(UUIDModel):
    """Bytes that a run made. A chat stores them once, however many paths and versions have them."""

    conversation = models.ForeignKey(
        "Conversation", models.CASCADE, related_name="blobs", db_index=False
    )
    digest = models.CharField(max_length=DIGEST_LENGTH)
    size = models.PositiveBigIntegerField()
    file = models.FileField(upload_to=_stored_name)
    # The row comes before its file, so that a worker's death leaves no file that no row names.
    is_whole = models.BooleanField(default=False)
    # Set once the sweep has found a finished run's change that names it, and need not look again.
    is_kept = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [
            # With the size here, a quota is added up from the index alone.
            models.Index(fields=["conversation", "digest", "size"], name="blobs_by_digest"),
            models.Index(
                fields=["conversation"], condition=models.Q(is_kept=False), name="blobs_to_sweep"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["conversation", "digest"],
                condition=models.Q(is_whole=True),
                name="content_is_stored_once",
            )
        ]

    def __str__(self) -> str:
        return self.digest


class FileChange(models.Model):
    """What a whole run did to one path. An empty digest means that there was no file."""

    class Kind(models.TextChoices):
        CREATED = "created", _("Created")
        CHANGED = "changed", _("Changed")
        DELETED = "deleted", _("Deleted")

    run = models.ForeignKey("Run", models.CASCADE, related_name="changes", db_index=False)
    path = models.CharField(max_length=MAX_PATH_BYTES)
    digest_before = models.CharField(max_length=DIGEST_LENGTH, blank=True)
    size_before = models.PositiveBigIntegerField(default=0)
    digest_after = models.CharField(max_length=DIGEST_LENGTH, blank=True)
    size_after = models.PositiveBigIntegerField(default=0)

    class Meta:
        ordering = ["path"]
        constraints = [
            models.UniqueConstraint(fields=["run", "path"], name="one_change_a_path"),
            models.CheckConstraint(
                condition=~models.Q(digest_before=models.F("digest_after")), name="change_changes"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.change} {self.path}"

    @property
    def before(self) -> Content | None:
        return Content(self.digest_before, self.size_before) if self.digest_before else None

    @property
    def after(self) -> Content | None:
        return Content(self.digest_after, self.size_after) if self.digest_after else None

    @property
    def change(self) -> Kind:
        if not self.digest_before:
            return self.Kind.CREATED
        return self.Kind.CHANGED if self.digest_after else self.Kind.DELETED
