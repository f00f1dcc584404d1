"""Asks model-labelled questions of a small set of documents, and counts what comes back."""

import argparse
import asyncio
import csv
from collections import defaultdict
from pathlib import Path
from uuid import uuid4

from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks.finding.install import set_up

HERE = Path(__file__).parent
AGENT = "assistant"


async def ask_all(half: str, beside: list[Path]) -> list[tuple[dict[str, str], list[str]]]:
    """Returns each question with the passages that it finds."""
    from agents import db
    from agents.knowledge import embedder
    from agents.knowledge.indexing import index_pending
    from agents.knowledge.search import search
    from agents.knowledge.uploads import add_document
    from agents.models import Agent

    agent = await db.read(Agent.objects.get, pk=AGENT)
    for path in [*sorted((HERE / "documents").iterdir()), *beside]:
        await db.write(add_document, agent, SimpleUploadedFile(path.name, path.read_bytes()))
    # A release that has no local model can be measured too.
    if model := getattr(embedder, "local_model", None):
        await model.fetch()
        assert model.is_ready, model.status.error
    await index_pending(uuid4())
    lines = (HERE / "questions.tsv").read_text().splitlines()
    rows = [row for row in csv.DictReader(lines, delimiter="\t") if row["half"] == half]
    found = [(row, [p.text for p in await search(AGENT, row["question"])]) for row in rows]
    if model:
        await model.end()
    return found


def report(found: list[tuple[dict[str, str], list[str]]]) -> None:
    tallies: dict[str, list[bool]] = defaultdict(list)
    returned = []
    for row, passages in found:
        if answer := row["answer"]:
            is_right = any(answer in passage for passage in passages)
            tallies[f"Answer returned: {row['kind']}"].append(is_right)
            tallies["Answer returned: all"].append(is_right)
            tallies["Answer in the first passage"].append(answer in "".join(passages[:1]))
            returned.append(len(passages))
        else:
            is_right = not passages
            tallies[f"No answer, yet something returned: {row['kind']}"].append(not is_right)
        if not is_right:
            print(f"Wrong: {row['question']} ({len(passages)} passages)")
    for name, tally in sorted(tallies.items()):
        print(f"| {name} | {sum(tally)} of {len(tally)} |")
    print(f"| Passages for a question with an answer | {sum(returned) / len(returned):.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["tuning", "held-out"])
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--beside", nargs="+", type=Path, default=[], help="Further documents.")
    options = parser.parse_args()
    set_up(options.database)
    report(asyncio.run(ask_all(options.half, options.beside)))
