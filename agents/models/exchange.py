from django.db import models
from django.utils import timezone

from agents.models.conversation import Conversation
from agents.models.run import Run


class Exchange(models.Model):
    """What ties a client's request to the one before it, and lets a later one find it.

    Its question, answer, calls and results are the run's messages and steps, as in any chat.
    """

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="exchange")
    # The run that it goes on from, in the same conversation. Not a key: see Run.continues_id.
    earlier_id = models.UUIDField(null=True)
    # Digests of the request's history and of a finished reply. Each includes the token's id.
    history_digest = models.CharField(max_length=32)
    reply_digest = models.CharField(max_length=32, db_index=True, blank=True)
    # For a request that opens a chat, a digest of its instructions and messages to the letter.
    details_digest = models.CharField(max_length=32, blank=True)
    # A digest of the name that its client gave its loop, if it gave one.
    loop_digest = models.CharField(max_length=32, blank=True, default="", db_default="")
    # The positions of the steps that it handed to the client.
    handed = models.JSONField(default=list)
    # Whether the model must be sent more of this run than the client was: see gateway/restoring.py.
    has_unsent_parts = models.BooleanField(default=False)
    # The client's version of the earlier run's reply and results, if that is not the stored one.
    retold = models.JSONField(null=True)
    # Messages between those and the question, such as a turn that another server answered.
    between = models.JSONField(default=list)
    # The digests of ClientTexts: the pieces of its system messages, and its question's images.
    system_pieces = models.JSONField(default=list)
    images = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["history_digest", "created_at"], name="exchanges_by_history"),
            models.Index(fields=["loop_digest", "created_at"], name="exchanges_by_loop"),
        ]

    def __str__(self) -> str:
        return f"Exchange {str(self.pk)[:8]}"


class ClientText(models.Model):
    """An image's URL, or a piece of instructions, which a client sends with every request."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=32)
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["conversation", "digest"], name="client_text_once")
        ]

    def __str__(self) -> str:
        return self.digest
