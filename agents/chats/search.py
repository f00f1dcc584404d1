"""The full-text index of every version of every message, with the names of its files.

Python makes the terms and the databases only look them up, so both find the same.
"""

from collections import defaultdict
from uuid import UUID

from django.db import connection, transaction
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from agents.models import Conversation, Message, MessageTerms, Run
from agents.searching.query import Query
from agents.searching.words import index_terms, with_parts

# Small, because a Stop's record may be waiting for the database's one writer.
BATCH = 50
BATCH_CHARACTERS = 50_000
MAX_INDEXED_LENGTH = 100_000
# PostgreSQL's index of one message may not pass a megabyte.
MAX_TERMS_LENGTH = 250_000

# The plus keeps SQLite from trying every hit against each chat.
_ON_SQLITE = """+agents_messageterms.id IN (
    SELECT rowid FROM agents_message_index WHERE agents_message_index MATCH %s
)"""
_ON_POSTGRESQL = "agents_messageterms.words @@ CAST(%s AS tsquery)"


def next_batch() -> dict[UUID, str]:
    """Reads the terms of some messages that are new, or that an earlier release indexed."""
    finished = Message.objects.filter(is_indexed=False).exclude(state=Message.State.STREAMING)
    new = finished.exclude(run__state=Run.State.HELD).order_by().values_list("pk", "text")
    outdated = MessageTerms.objects.filter(conversation_id=None).order_by("-pk")
    texts = dict(new[:BATCH]) or dict(outdated.values_list("message", "message__text")[:BATCH])
    names = file_names(list(texts))
    batch: dict[UUID, str] = {}
    for pk, text in texts.items():
        said = " ".join([*map(with_parts, names[pk]), text[:MAX_INDEXED_LENGTH]])
        batch[pk] = " ".join(dict.fromkeys(index_terms(said)))[:MAX_TERMS_LENGTH].rstrip()
        if sum(map(len, batch.values())) > BATCH_CHARACTERS:
            break
    return batch


@transaction.atomic
def store(batch: dict[UUID, str]) -> None:
    messages = Message.objects.filter(pk__in=batch).order_by()
    Conversation.objects.filter(pk__in=messages.values("conversation")).lock()
    MessageTerms.objects.filter(message__in=batch).delete()
    MessageTerms.objects.bulk_create(
        MessageTerms(message_id=pk, conversation_id=chat_id, terms=batch[pk])
        for pk, chat_id in messages.values_list("pk", "conversation")
    )
    messages.filter(is_indexed=False).update(is_indexed=True)


def hits(query: Query) -> QuerySet[MessageTerms]:
    """Selects everybody's messages that match. A term holds nothing that a query would parse."""
    if not query.clauses:
        return MessageTerms.objects.none()
    if connection.vendor == "sqlite":
        sql, whole, prefix, either, both = _ON_SQLITE, '"{}"', '"{}"*', " OR ", " AND "
    else:
        sql, whole, prefix, either, both = _ON_POSTGRESQL, "'{}'", "'{}':*", " | ", " & "
    clauses = (
        either.join((prefix if term.is_prefix else whole).format(term.text) for term in clause)
        for clause in query.clauses
    )
    asked = both.join(f"({clause})" for clause in clauses)
    return MessageTerms.objects.filter(RawSQL(sql, [asked], BooleanField()))  # noqa: S611


def file_names(message_ids: list[UUID]) -> defaultdict[UUID, list[str]]:
    links = Message.attachments.through.objects.filter(message__in=message_ids)
    names = defaultdict(list)
    for pk, name in links.order_by("pk").values_list("message", "attachment__name"):
        names[pk].append(name)
    return names
