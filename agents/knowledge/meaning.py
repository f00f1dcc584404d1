"""Ranks passages by how near their meaning is to a query's, and leaves out those that are far."""

import logging

import anyio
from django.contrib.auth.models import User

from agents import db
from agents.errors import RunFailure, describe
from agents.knowledge import vectors
from agents.knowledge.embedder import LocalEmbedder, embedder_for
from agents.models import Document
from stopproject.logs import about

logger = logging.getLogger(__name__)

EMBEDDING_SECONDS = 15

# The local model's idea of "unrelated" varies with the query, and these show where it lies.
DECOYS = (
    "The old oak lost most of its leaves during the night.",
    "Whisk the batter until smooth, and let it rest.",
    "The second movement opens with a slow theme for two horns.",
    "Each entry in the list below has a number and a date.",
    "河边的柳树已经长出了新芽。",
    "这幅画的颜色比原来淡了一些。",
)
# How far a passage must be along the way from the decoys' similarity to a perfect one.
MIN_NEARNESS = 0.26
MIN_SHARE_OF_BEST = 0.7

# A provider's model may have any scale, but by none does less than this mean much.
MIN_SIMILARITY = 0.15
MIN_SIMILARITY_IF_CLEARLY_BEST = 0.05
MAX_DISTANCE_BY_BEST = 1.2


async def by_meaning(agent_id: str, query: str, username: str) -> list[int]:
    try:
        payer = User.objects.filter(username=username).values_list("pk", flat=True)
        if not (embedder := await db.read(lambda: embedder_for(agent_id, payer.first()))):
            return []
        embedded = Document.objects.filter(
            agent=agent_id, embedding_model=embedder.model, embedded_count__gt=0
        )
        if not await db.read(embedded.exists):
            return []
        texts = [query, *DECOYS] if isinstance(embedder, LocalEmbedder) else [query]
        with anyio.fail_after(EMBEDDING_SECONDS):
            vector, *decoys = await embedder.vectors(texts)
    except (RunFailure, TimeoutError) as error:
        logger.warning(
            "searching by words only",
            extra=about("embedding_failed", agent=agent_id, error=describe(error)),
        )
        return []
    if not (nearest := await vectors.nearest(embedded, vector, username)):
        return []
    similarities = list(nearest.values())
    if decoys:
        floor = _floor_above(await db.read(vectors.similarities, decoys, vector), similarities[0])
    else:
        floor = _floor_on_any_scale(similarities)
    return [pk for pk, similarity in nearest.items() if similarity >= min(floor, vectors.SAME)]


def _floor_above(decoys: list[float], best: float) -> float:
    unrelated = sorted(decoys)[-2]  # The query may happen to be about one of them.
    return unrelated + max((1 - unrelated) * MIN_NEARNESS, (best - unrelated) * MIN_SHARE_OF_BEST)


def _floor_on_any_scale(similarities: list[float]) -> float:
    """Keeps those that are nearer to the best than to the last, or hardly farther than the best."""
    best, *others = similarities
    is_clear = others and best >= 2 * others[0]
    least = MIN_SIMILARITY_IF_CLEARLY_BEST if is_clear else MIN_SIMILARITY
    halfway, hardly_farther = (best + similarities[-1]) / 2, 1 - (1 - best) * MAX_DISTANCE_BY_BEST
    return max(least, min(halfway, hardly_farther))
