"""Ranks passages by how near their meaning is to a query's, and leaves out those that are far.

Models differ in scale: unrelated texts have a similarity near 0 by one, and of 0.7 by another. So
each query is also compared with a few decoys, which shows what "unrelated" is by this model.
"""

import logging

import anyio
from django.contrib.auth.models import User

from agents import db
from agents.errors import RunFailure, describe
from agents.knowledge import vectors
from agents.knowledge.embedder import embedder_for
from agents.models import Document
from stopproject.logs import about

logger = logging.getLogger(__name__)

EMBEDDING_SECONDS = 15
# How far a passage must be along the way from the decoys' similarity to a perfect one.
MIN_NEARNESS = 0.26
MIN_SHARE_OF_BEST = 0.7
DECOYS = (
    "The old oak lost most of its leaves during the night.",
    "Whisk the batter until smooth, and let it rest.",
    "The second movement opens with a slow theme for two horns.",
    "Each entry in the list below has a number and a date.",
    "河边的柳树已经长出了新芽。",
    "这幅画的颜色比原来淡了一些。",
)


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
        with anyio.fail_after(EMBEDDING_SECONDS):
            vector, *decoys = await embedder.vectors([query, *DECOYS])
    except (RunFailure, TimeoutError) as error:
        logger.warning(
            "searching by words only",
            extra=about("embedding_failed", agent=agent_id, error=describe(error)),
        )
        return []
    nearest = await vectors.nearest(embedded, vector, username)
    # The second highest, since the query may happen to be about one of them.
    unrelated = sorted(await db.read(vectors.similarities, decoys, vector))[-2]
    lead = max(nearest.values(), default=0) - unrelated
    floor = unrelated + max((1 - unrelated) * MIN_NEARNESS, lead * MIN_SHARE_OF_BEST)
    return [pk for pk, similarity in nearest.items() if similarity >= min(floor, vectors.SAME)]
