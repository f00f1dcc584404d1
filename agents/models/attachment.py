from collections.abc import Iterable, Iterator

from django.conf import settings
from django.db import models
from django.db.models.functions import Coalesce, Greatest, Length, Substr
from django.utils.functional import cached_property

from agents.documents.checks import names_a_table
from agents.models.base import FindingQuerySet, UUIDModel
from agents.models.worded import NotesField
from agents.models.workspace import DIGEST_LENGTH

# No row holds more of a text, so none takes long to read or write.
PART_LENGTH = 400_000


def _stored_name(attachment: "Attachment", uploaded_name: str) -> str:
    return f"attachments/{attachment.pk}"


class AttachmentQuerySet(FindingQuerySet["Attachment"]):
    def measured(self) -> "AttachmentQuerySet":
        """Annotates `text_length`, so that asking for it loads no text."""
        return self.annotate(text_length=Coalesce("length", Length("text")))  # type: ignore[no-redef]


class TextDeferringManager(models.Manager["Attachment"]):
    def get_queryset(self) -> AttachmentQuerySet:
        """A text is loaded only when it is asked for."""
        return AttachmentQuerySet(self.model, using=self._db).defer("text")


AttachmentManager = TextDeferringManager.from_queryset(AttachmentQuerySet)


class Attachment(UUIDModel):
    """A file on a question, or in a project. Until it is either, it is its uploader's alone."""

    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    conversation = models.ForeignKey("Conversation", models.CASCADE, null=True)
    # A project's file has no conversation and no uploader, so without its project it is swept away.
    project = models.ForeignKey(
        "Project", models.SET_NULL, null=True, blank=True, related_name="files"
    )
    name = models.CharField(max_length=255)
    file = models.FileField(upload_to=_stored_name)
    size = models.PositiveIntegerField()
    # The digest of its bytes is empty until a run needs it.
    digest = models.CharField(max_length=DIGEST_LENGTH, blank=True, db_default="")
    # An image's type, going by its bytes. Empty for a document.
    image_type = models.CharField(max_length=20, blank=True)
    # What was read from a document, up to PART_LENGTH characters. The rest is in its parts.
    text = models.TextField(blank=True)
    # This is the length of the whole text. If it is null, `text` is the whole.
    length = models.PositiveIntegerField(null=True, blank=True)
    # What was guessed or left out in reading it.
    notes = NotesField(default=list, db_default=[], blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = AttachmentManager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def text_length(self) -> int:
        return len(self.text) if self.length is None else self.length

    @property
    def is_unread(self) -> bool:
        """Tells whether it is only stored, for code to open. Its notes then say so."""
        return not (self.image_type or self.text_length)

    @property
    def is_table(self) -> bool:
        return names_a_table(self.name)

    def set_text(self, whole: str) -> Iterator["TextPart"]:
        """Returns the parts that hold the rest, to be saved one at a time after the attachment."""
        starts = range(0, len(whole), PART_LENGTH)
        return self.set_parts((whole[at : at + PART_LENGTH] for at in starts), len(whole))

    def set_parts(self, texts: Iterable[str], length: int) -> Iterator["TextPart"]:
        """Does what `set_text` does, for a text that is already cut at every PART_LENGTH."""
        texts = iter(texts)
        self.text, self.length = next(texts, ""), length
        return (
            TextPart(attachment=self, start=number * PART_LENGTH, text=text)
            for number, text in enumerate(texts, 1)
        )

    def read_text(self, start: int, length: int) -> str:
        """Loads only this stretch of the text."""
        pieces: list[str] = []
        if start < PART_LENGTH or self.length is None:
            own = Attachment.objects.filter(pk=self.pk)
            pieces += own.values_list(Substr("text", start + 1, length), flat=True)
        if (end := start + length) > PART_LENGTH:
            parts = self.parts.filter(start__gt=start - PART_LENGTH, start__lt=end)
            first = Greatest("start", start, output_field=models.IntegerField())
            stretch = Substr("text", first - models.F("start") + 1, end - first)
            pieces += parts.order_by("start").values_list(stretch, flat=True)
        return "".join(pieces)

    def text_pieces(self) -> Iterator[str]:
        """Yields the whole text, without ever holding much of it."""
        for start in range(0, self.text_length, PART_LENGTH):
            yield self.read_text(start, PART_LENGTH)


class TextPart(models.Model):
    """A stretch of a long attachment's text, after the first."""

    attachment = models.ForeignKey(Attachment, models.CASCADE, related_name="parts", db_index=False)
    start = models.PositiveIntegerField()
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["attachment", "start"], name="one_text_part_a_place")
        ]

    def __str__(self) -> str:
        return f"{self.attachment}, from {self.start}"


class ScaledImage(models.Model):
    """The copy of an image that models are sent. It is made when one first needs it."""

    attachment = models.OneToOneField(Attachment, models.CASCADE, primary_key=True)
    # Empty if the image cannot be read, or has too many pixels.
    data_url = models.TextField(blank=True)
    # The models, each with its server, that refused a prompt with it and took one without.
    refused_by = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.attachment)
