"""Ranks passages by the share of a query's words that they hold, rare words counting for more.

The database only says which passages hold a word, so both databases rank alike.
"""

import math
from contextlib import ExitStack
from typing import Any

from django.db import connection, transaction
from django.db.models import Sum

from agents import db
from agents.models import Document, Passage
from agents.searching.keywords import NAME, TELLING, is_pair, weighed_keywords

CANDIDATES = 100
# A passage with no telling word of the query must hold this share of its weight.
MIN_SHARE = 1 / 2
MIN_SHARE_OF_BEST = 0.7

# The ids come as one text, since making a Python row of each would take ten times as long.
# The plus keeps SQLite from looking each passage up once for every document.
_ON_SQLITE = """
    SELECT group_concat(passage.id) FROM agents_passage_index
    CROSS JOIN agents_passage AS passage INDEXED BY passage_owner
        ON passage.id = agents_passage_index.rowid
    WHERE agents_passage_index MATCH '"' || %s || '"'
    AND +passage.document_id IN (SELECT id FROM agents_document WHERE agent_id = %s)
"""
# The index is made to go first: the planner does not know how dear it is to unpack each `words`.
_ON_POSTGRESQL = """
    WITH holding AS MATERIALIZED (
        SELECT id, document_id FROM agents_passage
        WHERE words @@ plainto_tsquery('english', agents_plain_words(%s))
    )
    SELECT string_agg(id::text, ',') FROM holding
    WHERE document_id IN (SELECT id FROM agents_document WHERE agent_id = %s)
"""


async def by_words(agent_id: str, query: str, username: str) -> list[int]:
    keywords = weighed_keywords(query)
    # Words are looked up one by one, so that a Stop leaves no more than one look-up to finish.
    holders = {term: await db.read_for(username, _holders_of, term, agent_id) for term in keywords}
    if not any(holders.values()):
        return []
    return await db.read_for(username, _ranked, holders, keywords, agent_id)


def _holders_of(term: str, agent_id: str) -> str:
    is_postgresql = connection.vendor == "postgresql"
    with ExitStack() as stack, connection.cursor() as cursor:
        if is_postgresql:
            stack.enter_context(transaction.atomic())
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
        # A term holds no quote, so nothing in it is FTS5 syntax.
        cursor.execute(_ON_POSTGRESQL if is_postgresql else _ON_SQLITE, [term, agent_id])
        return cursor.fetchone()[0] or ""


def _ranked(holders: dict[str, str], keywords: dict[str, float], agent_id: str) -> list[int]:
    import numpy as np  # An install without documents never needs its 20 MB.

    ids = {term: np.fromstring(text, np.int64, sep=",") for term, text in holders.items() if text}
    weights = _weights({term: len(ids.get(term, ())) for term in holders}, keywords, agent_id)
    passages, places = np.unique(np.concatenate(list(ids.values())), return_inverse=True)

    def summed(by_term: dict[str, float]) -> Any:
        each = np.repeat([by_term[term] for term in ids], [len(held) for held in ids.values()])
        return np.bincount(places, each)

    shares = (summed(weights) / sum(weights.values())).round(6)
    is_fit = shares >= MIN_SHARE
    # A question that is mostly about a name which no passage holds is about something else.
    unknown = sum(keywords[term] for term in keywords.keys() - ids.keys() if keywords[term] == NAME)
    enough = 1 if unknown <= sum(keywords.values()) / 2 else 2
    is_fit |= summed({term: keywords[term] >= TELLING for term in ids}) >= enough
    fit = np.flatnonzero(is_fit & (shares >= shares[is_fit].max(initial=0) * MIN_SHARE_OF_BEST))
    best = fit[np.argsort(-shares[fit], stable=True)[:CANDIDATES]]
    share_of = dict(zip(passages[best].tolist(), shares[best].tolist(), strict=True))
    terms_of = dict(Passage.objects.filter(pk__in=share_of).values_list("pk", "terms"))

    def merit(pk: int) -> tuple[float, float]:
        """Among passages with the same words, those that repeat them come first."""
        terms = terms_of.get(pk, "")
        return share_of[pk], sum(weights[term] * math.log1p(terms.count(term)) for term in ids)

    return sorted(share_of, key=merit, reverse=True)


def _weights(counts: dict[str, int], keywords: dict[str, float], agent_id: str) -> dict[str, float]:
    """A word that no passage holds weighs as much as the rarest, and so counts against them all."""
    stored = Document.objects.filter(agent=agent_id).aggregate(count=Sum("passage_count"))["count"]
    total = max(stored or 0, *counts.values())
    # A pair that is nowhere, beside one that is found, only straddles two words.
    found = {character for term in counts if is_pair(term) and counts[term] for character in term}
    return {
        term: math.log(1 + total / (count or 1)) * keywords[term]
        for term, count in counts.items()
        if count or not (is_pair(term) and found & set(term))
    }
