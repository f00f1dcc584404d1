"""Which chats a search finds, and the message at which each of them opens."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from uuid import UUID

from agents.chats import search
from agents.models import Conversation, Message
from agents.models.conversation import ConversationQuerySet
from agents.runs.turns import runs_on_thread
from agents.searching.query import Query
from agents.searching.words import fold, with_parts

EXCERPT_LENGTH = 160

# The marks of bold text, code and headings, but not the power in 2**8.
_MARKDOWN = re.compile(r"(?<!\w)\*\*|\*\*(?!\w)|`+|^#+ ", re.ASCII | re.MULTILINE)


class Match(NamedTuple):
    message_id: UUID
    excerpt: str


def chats_matching(query: Query, chats: ConversationQuerySet) -> Iterator[UUID]:
    """Yields, in their order, those that have all the words in one message or in their title."""
    hits = search.hits(query).filter(conversation_id__in=chats.values("pk"))
    with_message = set(hits.values_list("conversation_id", flat=True).distinct())
    as_typed = fold(query.text)
    for pk, title in chats.values_list("pk", "title"):
        if pk in with_message or as_typed in fold(title) or query.matches(title):
            yield pk


def matches_in(query: Query, chats: list[Conversation]) -> dict[UUID, Match]:
    """Returns the match of each chat that has one in a message."""
    hits = search.hits(query).filter(conversation_id__in=[chat.pk for chat in chats])
    rows = hits.order_by("message__created_at", "pk")
    candidates: dict[UUID | None, dict[UUID, UUID]] = defaultdict(dict)
    for chat_id, pk, run_id in rows.values_list("conversation_id", "message", "message__run"):
        candidates[chat_id][pk] = run_id
    best = [_best_of(candidates[chat.pk], chat) for chat in chats if chat.pk in candidates]
    names = search.file_names(best)
    messages = Message.objects.filter(pk__in=best).values_list("conversation", "pk", "text")
    return {chat: Match(pk, _excerpt(query, text, names[pk])) for chat, pk, text in messages}


def _best_of(runs_by_message: dict[UUID, UUID], chat: Conversation) -> UUID:
    """Picks the first message of the thread on show, or else of the latest turn that has one."""
    runs = list(dict.fromkeys(runs_by_message.values()))
    on_show = set(runs_on_thread(chat)) if len(runs) > 1 else set()
    best = next((run for run in runs if run in on_show), runs[-1])
    return next(pk for pk, run in runs_by_message.items() if run == best)


def _excerpt(query: Query, text: str, file_names: list[str]) -> str:
    named = [name for name in file_names if any(query.spans_in(with_parts(name)))]
    # The longest word is likely to be the one that tells most.
    longest = Query(max(query.words, key=len))
    at, _ = next(longest.spans_in(text[: search.MAX_INDEXED_LENGTH]), (0, 0))
    start = max(at - EXCERPT_LENGTH // 4, 0)
    start = start and max(text.find(" ", start, at), start)
    words = " ".join(_MARKDOWN.sub("", text[start : start + EXCERPT_LENGTH]).split())
    quoted = f"{'…' * bool(start)}{words}{'…' * (start + EXCERPT_LENGTH < len(text))}"
    return " · ".join(filter(None, [*named, quoted]))
