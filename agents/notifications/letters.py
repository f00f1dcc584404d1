"""What a mail or a webhook says. It holds no text of the chat unless its reader has asked."""

from dataclasses import dataclass
from datetime import datetime
from html import escape
from uuid import UUID, uuid4

from django.conf import settings
from django.db.models.functions import Left
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone, translation
from django.utils.translation import gettext

from agents.chats.unread import heading_of
from agents.models import Message, Notification, NotificationSettings
from agents.wording import Wording

MAX_EXCERPT_LENGTH = 500


@dataclass(frozen=True)
class Letter:
    id: UUID
    kind: str
    created_at: datetime
    heading: str
    url: str
    run_id: UUID | None = None
    conversation_id: UUID | None = None
    title: str = ""
    excerpt: str = ""

    def as_json(self) -> dict[str, str | None]:
        """`text` is what Slack and its likes show. Escaped, it cannot call on a whole channel."""
        words = "\n".join(filter(None, [self.heading, self.title, self.excerpt]))
        shown = escape(words, quote=False).replace("@", "@\N{ZERO WIDTH SPACE}")
        of_chat = {"title": self.title, "excerpt": self.excerpt}
        return {
            "id": str(self.id),
            "kind": self.kind,
            "runId": str(self.run_id) if self.run_id else None,
            "conversationId": str(self.conversation_id) if self.conversation_id else None,
            "createdAt": self.created_at.isoformat(),
            "url": self.url,
            "text": f"{shown}\n{self.url}",
            **{name: text for name, text in of_chat.items() if text},
        }

    def as_mail(self, chosen: NotificationSettings) -> str:
        context = {"letter": self, "settings_url": _link(chosen, reverse("notifications"))}
        with translation.override(chosen.language or settings.LANGUAGE_CODE):
            return render_to_string("notifications/mail.txt", context)


def letter_for(notification: Notification, chosen: NotificationSettings) -> Letter:
    run, chat = notification.run, notification.conversation
    heading = heading_of(notification.kind, notification.is_open, run.agent.name)
    return Letter(
        id=notification.pk,
        kind=notification.kind,
        created_at=notification.created_at,
        heading=_translated(heading, chosen),
        url=_link(chosen, chat.get_absolute_url()),
        run_id=run.pk,
        conversation_id=chat.pk,
        title=chat.title if chosen.includes_text else "",
        excerpt=_excerpt(notification, chosen) if chosen.includes_text else "",
    )


def trial_letter(chosen: NotificationSettings) -> Letter:
    heading = _translated(Wording("This is a test of your notifications"), chosen)
    return Letter(uuid4(), "test", timezone.now(), heading, _link(chosen, reverse("home")))


def _excerpt(notification: Notification, chosen: NotificationSettings) -> str:
    """Returns the start of a finished answer, or of the reason for a failure."""
    text = ""
    if notification.kind == Notification.Kind.FAILED and notification.run.error_message:
        text = _translated(notification.run.error_message, chosen)
    elif notification.kind == Notification.Kind.DONE:
        answers = Message.objects.filter(run=notification.run_id, role=Message.Role.ASSISTANT)
        starts = answers.values_list(Left("text", MAX_EXCERPT_LENGTH + 1), flat=True)
        text = starts.last() or ""
    return text if len(text) <= MAX_EXCERPT_LENGTH else f"{text[: MAX_EXCERPT_LENGTH - 1]}…"


def _translated(english: str, chosen: NotificationSettings) -> str:
    with translation.override(chosen.language or settings.LANGUAGE_CODE):
        return Wording(english).translate_with(gettext)


def _link(chosen: NotificationSettings, path: str) -> str:
    return (settings.PUBLIC_URL or chosen.origin) + path
