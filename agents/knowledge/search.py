"""Finds passages by their words and by their meaning, and merges the two rankings."""

from collections import defaultdict

from agents import db
from agents.knowledge.meaning import by_meaning
from agents.knowledge.words import by_words
from agents.models import Passage

RESULTS = 6
# The usual constant of reciprocal rank fusion.
RANK_DAMPING = 60


async def search(agent_id: str, query: str, username: str = "") -> list[Passage]:
    """Returns only passages that bear on the query, which may be none."""
    scores: dict[int, float] = defaultdict(float)
    for find in (by_words, by_meaning):
        for rank, passage_id in enumerate(await find(agent_id, query, username)):
            scores[passage_id] += 1 / (RANK_DAMPING + rank)
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:RESULTS]
    found = await db.read(Passage.objects.select_related("document").in_bulk, best)
    return [found[pk] for pk in best if pk in found]
