from typing import Self

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, models
from django.urls import reverse
from django.utils import timezone

from agents.models.agent import Agent
from agents.models.base import FindingQuerySet, UUIDModel


class ConversationQuerySet(FindingQuerySet["Conversation"]):
    def owned_by(self, user: User) -> Self:
        return self.filter(owner=user)

    def visible_to(self, user: User) -> Self:
        return self.all() if user.is_staff else self.owned_by(user)

    def lock(self) -> None:
        """The first move of any transaction that changes a conversation or its runs.

        One lock, taken in one order, cannot deadlock. SQLite's writers already take turns.
        """
        if connection.features.has_select_for_update:
            list(self.select_for_update(of=["self"], no_key=True).order_by("pk").values("pk"))


class Conversation(UUIDModel):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    agent = models.ForeignKey(Agent, models.PROTECT)
    title = models.CharField(max_length=200, blank=True)
    # Messages form a tree. The thread that is shown and prompted is the path to this one.
    leaf = models.ForeignKey("Message", models.SET_NULL, null=True, blank=True, related_name="+")
    # Rises with each change that a page must show, so that a page can ask for what it lacks.
    version = models.PositiveIntegerField(default=0)
    rethreaded_at_version = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(default=timezone.now)

    objects = ConversationQuerySet.as_manager()

    class Meta:
        ordering = ["-updated_at"]
        indexes = [models.Index(fields=["owner", "-updated_at"])]

    def __str__(self) -> str:
        return self.title or "New chat"

    def get_absolute_url(self) -> str:
        return reverse("conversation", args=[self.pk])

    def thread(self) -> list["Message"]:
        """The messages from the first to the leaf."""
        # The leaf is read in the same query, since a discard may have moved it.
        messages = self.messages.annotate(leaf_id=models.F("conversation__leaf"))
        by_id: dict[object, Message] = {message.pk: message for message in messages}
        wanted = next((message.leaf_id for message in messages), None)
        path = []
        while message := by_id.get(wanted):
            path.append(message)
            wanted = message.parent_id
        return path[::-1]


class Message(UUIDModel):
    class Role(models.TextChoices):
        USER = "user"
        ASSISTANT = "assistant"

    class State(models.TextChoices):
        STREAMING = "streaming"
        COMPLETE = "complete"
        STOPPED = "stopped"
        FAILED = "failed"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages")
    # A cascade would recurse once for each message. The database still refuses an orphan.
    parent = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="children")
    # For a question that was retried or continued, this is its latest run.
    run = models.ForeignKey("Run", models.CASCADE, related_name="messages")
    step = models.OneToOneField("Step", models.CASCADE, null=True)
    role = models.CharField(max_length=10, choices=Role)
    state = models.CharField(max_length=10, choices=State, default=State.COMPLETE)
    text = models.TextField(blank=True)
    reasoning = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return f"{self.role} message {self.pk}"
