from django.conf import settings
from django.db import models

from agents.models.base import FindingQuerySet, UUIDModel
from agents.models.worded import NotesField


def _stored_name(attachment: "Attachment", uploaded_name: str) -> str:
    return f"attachments/{attachment.pk}"


class AttachmentQuerySet(FindingQuerySet["Attachment"]):
    pass


class Attachment(UUIDModel):
    """A document or image on a question. Until that is sent, it is its uploader's alone."""

    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    conversation = models.ForeignKey("Conversation", models.CASCADE, null=True)
    name = models.CharField(max_length=255)
    file = models.FileField(upload_to=_stored_name)
    size = models.PositiveIntegerField()
    # An image's type, going by its bytes. Empty for a document.
    image_type = models.CharField(max_length=20, blank=True)
    # What was read from a document.
    text = models.TextField(blank=True)
    # What was guessed or left out in reading it.
    notes = NotesField(default=list, db_default=[], blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = AttachmentQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name


class ScaledImage(models.Model):
    """The copy of an image that models are sent. It is made when one first needs it."""

    attachment = models.OneToOneField(Attachment, models.CASCADE, primary_key=True)
    # Empty if the image cannot be read, or has too many pixels.
    data_url = models.TextField(blank=True)
    # The models, each with its server, that refused a prompt with it and took one without.
    refused_by = models.JSONField(default=list)

    def __str__(self) -> str:
        return str(self.attachment)
