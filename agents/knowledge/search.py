"""Finds passages by their words and by their meaning, and merges the two rankings."""

import heapq
import logging
from collections import defaultdict
from collections.abc import Iterator

import anyio
from django.contrib.auth.models import User
from django.db import connection
from django.db.models import QuerySet

from agents import db
from agents.documents.terms import query_terms
from agents.errors import RunFailure, describe
from agents.knowledge.embedder import Embedder
from agents.models import Document, Passage
from stopproject.logs import about

logger = logging.getLogger(__name__)

RESULTS = 6
EMBEDDING_SECONDS = 15
CANDIDATES = 30
# The usual constant of reciprocal rank fusion.
RANK_DAMPING = 60

_ON_SQLITE = """
    SELECT passage.id FROM agents_passage_index
    JOIN agents_passage AS passage ON passage.id = agents_passage_index.rowid
    JOIN agents_document AS document ON document.id = passage.document_id
    WHERE agents_passage_index MATCH %s AND document.agent_id = %s
    ORDER BY rank LIMIT %s
"""
_ON_POSTGRESQL = """
    SELECT passage.id FROM agents_passage AS passage
    JOIN agents_document AS document ON document.id = passage.document_id,
    CAST(replace(plainto_tsquery('english', agents_plain_words(%s))::text, '&', '|') AS tsquery)
        AS any_word
    WHERE passage.words @@ any_word AND document.agent_id = %s
    ORDER BY ts_rank(passage.words, any_word, 1) DESC, passage.id LIMIT %s
"""


async def search(agent_id: str, query: str, username: str = "") -> list[Passage]:
    scores: dict[int, float] = defaultdict(float)
    for ranking in (
        await db.read_for(username, _by_words, agent_id, query),
        await _by_meaning(agent_id, query, username),
    ):
        for rank, passage_id in enumerate(ranking):
            scores[passage_id] += 1 / (RANK_DAMPING + rank)
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:RESULTS]
    found = await db.read(Passage.objects.select_related("document").in_bulk, best)
    return [found[pk] for pk in best if pk in found]


def _by_words(agent_id: str, query: str) -> list[int]:
    terms = query_terms(query)
    if connection.vendor == "postgresql":
        sql, expression = _ON_POSTGRESQL, " ".join(terms)
    else:
        # Quoted, so that nothing in a query is FTS5 syntax. A term holds no quote.
        sql, expression = _ON_SQLITE, " OR ".join(f'"{term}"' for term in terms) or '""'
    with connection.cursor() as cursor:
        cursor.execute(sql, [expression, agent_id, CANDIDATES])
        return [row[0] for row in cursor.fetchall()]


async def _by_meaning(agent_id: str, query: str, username: str) -> list[int]:
    try:
        payer = User.objects.filter(username=username).values_list("pk", flat=True)
        embedder = await db.read(lambda: Embedder.for_agent(agent_id, payer.first()))
        if not embedder:
            return []
        documents = Document.objects.filter(agent=agent_id, embedding_model=embedder.model)
        if not await db.read(documents.filter(embedded_count__gt=0).exists):
            return []
        with anyio.fail_after(EMBEDDING_SECONDS):
            [vector] = await embedder.vectors([query])
    except (RunFailure, TimeoutError) as error:
        logger.warning(
            "searching by words only",
            extra=about("embedding_failed", agent=agent_id, error=describe(error)),
        )
        return []
    passages = Passage.objects.filter(document__in=documents)
    return await db.read_for(username, _nearest, passages, vector)


def _nearest(passages: QuerySet[Passage], vector: bytes) -> list[int]:
    import numpy as np  # Late, since most installs never need its 20 MB.

    query = np.frombuffer(vector, np.float32)

    def similarities() -> Iterator[tuple[float, int]]:
        for pk, stored in passages.values_list("pk", "embedding").iterator():
            if len(stored) == len(vector):
                other = np.frombuffer(stored, np.float32)
                yield float(other @ query) / (float(np.linalg.norm(other)) or 1), pk

    return [pk for similarity, pk in heapq.nlargest(CANDIDATES, similarities()) if similarity > 0]
