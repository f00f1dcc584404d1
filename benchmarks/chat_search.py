"""Times indexing and searching many messages: python -m benchmarks.chat_search [MESSAGES].

It fills the database of STOPPROJECT_DATA_DIR or DATABASE_URL, which should be a new one.
"""

import argparse
import os
import random
import statistics
import time
from itertools import accumulate

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stopproject.settings")
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection  # noqa: E402

from agents.chats import listing, search  # noqa: E402
from tests.support.long_chats import store_chat  # noqa: E402

TURNS_A_CHAT = 25
WORDS_AN_ANSWER = 120
# As in real text, the nth word is n times as rare as the first.
WORDS = [f"w{number}x" for number in range(50_000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
QUERIES = {
    "In every answer": "w0x",
    "A rare word": "w30000x",
    "Two words": "w10x w200x",
    "The beginning of 11,111 words": "w1",
    "Chinese": "上海预算",
    "In nothing": "pension",
}


def fill(owner: User, messages: int) -> None:
    for number in range(messages // (2 * TURNS_A_CHAT)):
        words = random.choices(WORDS, cum_weights=WEIGHTS, k=WORDS_AN_ANSWER)
        chinese = "在上海讨论预算" if number % 20 == 0 else ""
        store_chat(owner, TURNS_A_CHAT, answer=" ".join([*words, chinese]))


def main(messages: int) -> None:
    call_command("migrate", verbosity=0)
    random.seed(0)
    fill(owner := User.objects.create(username="searcher"), messages)
    started, writes = time.perf_counter(), []
    while batch := search.next_batch():
        read_at = time.perf_counter()
        search.store(batch)
        writes.append(time.perf_counter() - read_at)
    print(f"Indexed {messages:,} messages in {time.perf_counter() - started:.1f} s.")
    print(f"A batch held the writer for {statistics.median(writes) * 1000:.0f} ms (median).")
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # As autovacuum soon would.
    for name, query in QUERIES.items():
        seconds = []
        for _ in range(5):
            started = time.perf_counter()
            found = listing.page_of(owner, query=query).chats
            seconds.append(time.perf_counter() - started)
        print(f"{name}: {len(found)} chats in {statistics.median(seconds) * 1000:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=int, nargs="?", default=300_000)
    main(parser.parse_args().messages)
