from collections.abc import Collection
from typing import Any, Self
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, models
from django.urls import reverse
from django.utils import timezone

from agents.models.agent import BARE_AGENT_ID, Agent
from agents.models.attachment import Attachment
from agents.models.base import FindingQuerySet, UUIDModel
from agents.models.choice import ModelChoice
from agents.models.membership import GroupShare, Member


def shared_with(
    user: User, role: Member.Role | None = None
) -> "models.QuerySet[Conversation, Any]":
    """Selects the ids of chats shared with the user, unless they may not use the chat's agent."""
    shared = Conversation.objects.filter(pk__in=shares_to([user.pk], role))
    is_open = models.Q(agent__in=Agent.objects.open_to(user)) | models.Q(agent=BARE_AGENT_ID)
    return shared.filter(is_open).values("pk")


def shares_to(
    user_ids: Collection[int], role: Member.Role | None = None
) -> "models.QuerySet[Member, Any]":
    """Selects the ids of chats shared with any of these people, by name or through a group."""
    in_role = {"role": role} if role else {}
    by_name = Member.objects.filter(user__in=user_ids, **in_role).order_by()
    by_group = GroupShare.objects.filter(group__user__in=user_ids, **in_role).order_by()
    return by_name.values("conversation").union(by_group.values("conversation"), all=True)


class ConversationQuerySet(FindingQuerySet["Conversation"]):
    def undeleted(self) -> Self:
        return self.filter(deleted_at=None)

    def owned_by(self, user: User) -> Self:
        return self.undeleted().filter(owner=user)

    def visible_to(self, user: User) -> Self:
        return self.undeleted() if user.is_staff else self._own_or_shared(user)

    def listed_for(self, user: User) -> Self:
        return self._own_or_shared(user).filter(is_trial=False)

    def _own_or_shared(self, user: User) -> Self:
        return self.undeleted().filter(models.Q(owner=user) | models.Q(pk__in=shared_with(user)))

    def joined_by(self, user: User) -> Self:
        """Selects the conversations in which the user takes part."""
        shared = shared_with(user, Member.Role.TAKE_PART)
        return self.undeleted().filter(models.Q(owner=user) | models.Q(pk__in=shared))

    def lock(self) -> None:
        """Locks these chats. Any transaction that changes one, or its runs, does this first.

        One lock, taken in one order, cannot deadlock. SQLite's writers already take turns.
        """
        if connection.features.has_select_for_update:
            list(self.select_for_update(of=["self"], no_key=True).order_by("pk").values("pk"))


class Conversation(UUIDModel, ModelChoice):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    agent = models.ForeignKey(Agent, models.PROTECT)
    # It counts only for those who may use the project. To anybody else the chat is in none.
    project = models.ForeignKey(
        "Project", models.SET_NULL, null=True, blank=True, related_name="conversations"
    )
    title = models.CharField(max_length=200, blank=True)
    # Until the model, or a person, has replaced the title that its first words gave it.
    wants_title = models.BooleanField(default=False)
    # The chat beside an agent's editor, which is in no list and no export.
    is_trial = models.BooleanField(default=False, db_default=False, editable=False)
    # What an imported conversation was called where it came from, so that it is imported once.
    origin = models.CharField(max_length=200, blank=True)
    # What a client of /v1 sent before its first question, as chat messages.
    preamble = models.JSONField(default=list)
    # These tools are turned on for this chat alone, and are named as an agent's are.
    tools = models.JSONField(default=list, db_default=[], blank=True, editable=False)
    # Messages form a tree. The thread that is shown and prompted is the path to this one.
    leaf = models.ForeignKey("Message", models.SET_NULL, null=True, blank=True, related_name="+")
    # Rises with each change that a page must show, so that a page can ask for what it lacks.
    version = models.PositiveIntegerField(default=0)
    rethreaded_at_version = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    # Once this is set nobody sees the chat, and agents/chats/deleting.py removes its rows.
    deleted_at = models.DateTimeField(null=True, blank=True, editable=False)

    objects = ConversationQuerySet.as_manager()

    class Meta:
        ordering = ["-updated_at"]
        indexes = [
            models.Index(fields=["owner", "-updated_at"]),
            models.Index(
                fields=["deleted_at"], condition=models.Q(deleted_at__isnull=False), name="deleted"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "origin"], condition=~models.Q(origin=""), name="imported_once"
            )
        ]

    def __str__(self) -> str:
        return self.title or "New chat"

    def get_absolute_url(self) -> str:
        return reverse("conversation", args=[self.pk])


def lock_conversation(pk: UUID) -> None:
    lock_conversations([pk])


def lock_conversations(pks: Collection[UUID]) -> None:
    if connection.features.has_select_for_update:
        Conversation.objects.filter(pk__in=pks).lock()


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
    # A question's author is a username, so that it outlives them. Empty means the chat's owner.
    author = models.CharField(max_length=150, blank=True)
    # Set on the empty question of a client's request that brought only its tools' results.
    is_automatic = models.BooleanField(default=False, db_default=False)
    # The versions of a question share them.
    attachments = models.ManyToManyField(Attachment, blank=True)
    is_indexed = models.BooleanField(default=False)
    # When the thread that ended with this message was last left for another version.
    left_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at"]
        indexes = [
            models.Index(
                fields=["conversation"], condition=models.Q(is_indexed=False), name="unindexed"
            )
        ]

    def __str__(self) -> str:
        return f"{self.role} message {self.pk}"


class MessageTerms(models.Model):
    """A finished message as it is searched. A trigger adds it to the full-text index."""

    message = models.OneToOneField(Message, models.CASCADE, related_name="terms")
    terms = models.TextField()
    # This copies the message's chat, to save a search the join. It is null on a row that an earlier
    # release made, which is to be made again.
    conversation_id = models.UUIDField(null=True)

    class Meta:
        indexes = [models.Index(fields=["conversation_id", "id"], name="terms_by_conversation")]

    def __str__(self) -> str:
        return self.terms[:50]
