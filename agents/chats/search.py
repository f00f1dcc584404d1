"""Finds conversations by their titles, and by the words of any version of any message."""

import re

from django.db import connection, transaction
from django.db.models import Count, Min, Q, QuerySet
from django.db.models.expressions import RawSQL

from agents.documents.terms import query_terms, terms_of
from agents.models import Conversation, Message, MessageTerms, Run
from agents.runs.text import check_text

MAX_QUERY_LENGTH = 500
# Small, because a Stop's record may be waiting for the database's one writer.
BATCH = 50
BATCH_CHARACTERS = 50_000
# PostgreSQL's index of one message may not pass a megabyte.
MAX_INDEXED_LENGTH = 100_000
EXCERPT_LENGTH = 160

_SQL = {
    "sqlite": "SELECT rowid FROM agents_message_index WHERE agents_message_index MATCH %s",
    "postgresql": "SELECT id FROM agents_messageterms "
    "WHERE words @@ plainto_tsquery('english', agents_plain_words(%s))",
}


def next_batch() -> dict[object, str]:
    """Reads the terms of some messages that have not been indexed."""
    finished = Message.objects.filter(is_indexed=False).exclude(state=Message.State.STREAMING)
    unindexed = finished.exclude(run__state=Run.State.HELD).order_by()
    batch: dict[object, str] = {}
    for pk, text in unindexed.values_list("pk", "text")[:BATCH]:
        batch[pk] = " ".join(terms_of(text[:MAX_INDEXED_LENGTH]))
        if sum(map(len, batch.values())) > BATCH_CHARACTERS:
            break
    return batch


@transaction.atomic
def store(batch: dict[object, str]) -> None:
    messages = Message.objects.filter(pk__in=batch, is_indexed=False)
    Conversation.objects.filter(pk__in=messages.values("conversation")).lock()
    kept = messages.values_list("pk", flat=True)
    MessageTerms.objects.bulk_create(MessageTerms(message_id=pk, terms=batch[pk]) for pk in kept)
    messages.update(is_indexed=True)


def matching(query: str) -> Q:
    """Matches chats that have the query in their title, or all its words in one message."""
    check_text(query, "The search", MAX_QUERY_LENGTH)
    with_words = _hits(query).values("message__conversation")
    return Q(title__icontains=query.strip()) | Q(pk__in=with_words)


def add_excerpts(query: str, chats: list[Conversation]) -> None:
    # Narrowed to the chats any sooner, SQLite would try every hit against each of their messages.
    first = _hits(query).values("message__conversation").annotate(first=Min("pk"))
    ids = first.annotate(shown=Count("pk", filter=Q(message__conversation__in=chats)))
    found = MessageTerms.objects.filter(pk__in=ids.filter(shown__gt=0).values("first"))
    texts = dict(found.values_list("message__conversation", "message__text"))
    for chat in chats:
        chat.excerpt = _excerpt(texts.get(chat.pk, ""), query)  # type: ignore[attr-defined]


def _hits(query: str) -> QuerySet[MessageTerms]:
    # Quoted, so that nothing in a query is FTS5 syntax. A term holds no quote.
    words = " ".join(f'"{term}"' for term in query_terms(query)) or '""'
    return MessageTerms.objects.filter(pk__in=RawSQL(_SQL[connection.vendor], [words]))  # noqa: S611


def _excerpt(text: str, query: str) -> str:
    places = (re.search(re.escape(term[:5]), text, re.IGNORECASE) for term in query_terms(query))
    start = max(min((m.start() for m in places if m), default=0) - EXCERPT_LENGTH // 4, 0)
    words = " ".join(text[start : start + EXCERPT_LENGTH].split())
    return f"{'…' * bool(start)}{words}{'…' * (start + EXCERPT_LENGTH < len(text))}"
