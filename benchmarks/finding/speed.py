"""Times the search of one agent's many passages, by words and by meaning."""

import argparse
import asyncio
import os
import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial

import numpy as np
import psutil
from django.db import connection, transaction

from benchmarks.figures import Figures, hardware, percentile_ms, print_table
from benchmarks.finding.install import set_up

AGENT = "assistant"
DIMENSIONS = 384
VOCABULARY = 50_000
WORDS_IN_A_PASSAGE = 110
REPEATS = 10
# A word's number is its rank: word1 is in nearly every passage, and word100 in a tenth of them.
QUERIES = {
    "a rare word": "word30000",
    "four ordinary words": "word100 word300 word1000 word5000",
    "three words that are everywhere": "word1 word2 word3",
}


@transaction.atomic
def seed(passages: int, documents: int, model: str) -> None:
    """The words follow Zipf's law and the vectors are random, which costs what real ones do."""
    from agents.models import Document, Passage

    random, each = np.random.default_rng(0), passages // documents
    counts = {"passage_count": each, "embedded_count": each, "embedding_model": model}
    for number in range(documents):
        document = Document.objects.create(agent_id=AGENT, name=number, state="ready", **counts)
        ranks = (VOCABULARY ** random.random((each, WORDS_IN_A_PASSAGE))).astype(int).tolist()
        texts = (" ".join(f"word{rank}" for rank in row) for row in ranks)
        vectors = random.standard_normal((each, DIMENSIONS), np.float32)
        rows = (
            Passage(document=document, text=text, terms=text, embedding=vector.tobytes())
            for text, vector in zip(texts, vectors, strict=True)
        )
        Passage.objects.bulk_create(rows, batch_size=500)


async def seconds_of(work: Callable[[], Awaitable[object]]) -> float:
    started = time.perf_counter()
    await work()
    return time.perf_counter() - started


async def median_ms(work: Callable[[], Awaitable[object]]) -> float:
    return percentile_ms([await seconds_of(work) for _ in range(REPEATS)], 50)


async def watch_loop(lags: list[float]) -> None:
    """A Stop would have waited as long as this task is kept waiting."""
    while True:
        lags.append(await seconds_of(partial(asyncio.sleep, 0.005)) - 0.005)


async def measure() -> Figures:
    from agents.knowledge.embedder import local_model
    from agents.knowledge.meaning import by_meaning
    from agents.knowledge.search import search
    from agents.knowledge.words import by_words

    assert local_model
    await local_model.fetch()
    process, lags = psutil.Process(), [0.0]
    before, watching = process.memory_info().rss, asyncio.create_task(watch_loop(lags))
    meaning = partial(by_meaning, AGENT, "How many days of leave do I have?", "")
    figures = {
        "Starting the model, ms": await seconds_of(partial(local_model.vectors, ["a"])) * 1000,
        "By meaning, cold, ms": await seconds_of(meaning) * 1000,
        "By meaning, warm, ms": await median_ms(meaning),
    }
    for name, query in QUERIES.items():
        words = partial(by_words, AGENT, query, "")
        figures[f"By {name}, first, ms"] = await seconds_of(words) * 1000
        figures[f"By {name}, again, ms"] = await median_ms(words)
    both = partial(search, AGENT, QUERIES["four ordinary words"])
    figures["A whole search, warm, ms"] = await median_ms(both)
    watching.cancel()
    figures["Longest wait of the event loop, ms"] = max(lags) * 1000
    figures["Growth of the worker, MB"] = (process.memory_info().rss - before) / 1e6
    [encoder] = (child for child in process.children() if "agents.local.encoder" in child.cmdline())
    figures["The model's process, MB"] = encoder.memory_info().rss / 1e6
    texts = [
        f"Room {number} has a desk and two chairs by the window. " * 19 for number in range(20)
    ]
    embedding = await seconds_of(partial(local_model.vectors, texts))
    figures["Embedding a passage, ms"] = embedding / len(texts) * 1000
    await local_model.end()
    return figures


def main(database: str, passages: int, documents: int) -> None:
    os.environ["STOPPROJECT_EMBEDDINGS"] = "on"
    set_up(database)
    from agents.knowledge.embedder import local_model
    from agents.runner.lifecycle import SWITCH_SECONDS

    assert local_model
    seed(passages, documents, local_model.name)
    if database == "postgresql":  # As its own upkeep would have done by the time of a search.
        connection.cursor().execute("VACUUM ANALYZE")
    sys.setswitchinterval(SWITCH_SECONDS)
    print(f"{hardware()}; {passages:,} passages in {documents:,} documents.")
    print_table({database: asyncio.run(measure())})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--documents", type=int, default=200)
    main(**vars(parser.parse_args()))
