"""What a run, its saving, its watching and its history cost, mostly as counts rather than times."""

import asyncio
import re
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import NamedTuple

from benchmarks import load, subjects
from benchmarks.clients.api import ApiChat
from benchmarks.clients.chat import Chat
from benchmarks.clients.page import PageChat
from benchmarks.figures import Figures, percentile_ms
from benchmarks.provider import Order
from benchmarks.subjects import Subject
from benchmarks.wire import Connection

COUNTING = "benchmarks.counting_settings"
RUNS = 20
SAVING_SECONDS = 4
FIRST_TOKENS = 20
WRITES = {"INSERT", "UPDATE", "DELETE"}
PUNCTUATION = {"BEGIN", "SAVEPOINT", "RELEASE"}


class Statement(NamedTuple):
    verb: str
    is_in_transaction: bool
    size: int


async def measure_api(provider: int) -> Figures:
    async with subjects.stopproject(provider, settings=COUNTING) as subject:
        return await _count_runs(subject, partial(ApiChat, subject))


async def measure_page(provider: int) -> Figures:
    async with subjects.stopproject(provider, people=RUNS, settings=COUNTING) as subject:
        figures = await _count_runs(subject, partial(PageChat, subject))
        with closing(await Connection.open(subject.port, subject.auth)) as staff:
            changes = '{"tools": ["wait"], "limits": {"maxRounds": 200}}'
            staff.request("PATCH", "/api/agents/assistant", changes)
            assert (await staff.read())[0] == "200"
        for calls in (5, 50):
            figures[f"Sent for watching {calls} tool calls (KB)"] = await _watched(subject, calls)
    for tokens in (2000, 20_000):
        figures[f"Saved a second, {tokens:,} tokens (bytes)"] = await _saved(provider, tokens)
    return figures | await _time_long_history(provider)


async def _count_runs(subject: Subject, chat: Callable[[], Chat]) -> Figures:
    """The chores that run meanwhile are counted too."""
    await load.warm_up(chat)
    async with load.opened(chat, RUNS) as chats:
        await asyncio.sleep(0.3)
        before = len(statements_of(subject))
        for each in chats:
            await each.ask(Order(3)).reading
        await asyncio.sleep(0.3)
        made = statements_of(subject)[before:]
    commits = [s for s in made if s.verb in {"BEGIN", *WRITES} and not s.is_in_transaction]
    return {
        "SQL statements per run": sum(s.verb not in PUNCTUATION for s in made) / RUNS,
        "Transactions per run": len(commits) / RUNS,
    }


async def _saved(provider: int, tokens: int) -> float:
    """It has a server to itself, or the indexing of earlier answers for search would be counted."""
    async with (
        subjects.stopproject(provider, settings=COUNTING) as subject,
        PageChat(subject) as chat,
    ):
        await chat.ask(Order(head_start=tokens)).time_first_token()
        while len(chat.lags) <= tokens:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        await asyncio.sleep(1.5)  # By then the head start has been saved.
        before = len(statements_of(subject))
        await asyncio.sleep(SAVING_SECONDS)
        written = sum(s.size for s in statements_of(subject)[before:] if s.verb in WRITES)
        await chat.time_stop()
    return written / SAVING_SECONDS


async def _watched(subject: Subject, calls: int) -> float:
    async with PageChat(subject) as chat:
        before = chat.bytes_received
        await chat.ask(Order(1, waits=calls)).reading
        assert chat.lags, "the run ended before its answer"
        return (chat.bytes_received - before) / 1000


async def _time_long_history(provider: int) -> Figures:
    async with subjects.stopproject(provider, scene="long") as subject:
        chat = partial(PageChat, subject, f"/chats/{subject.seeded['long']}")
        await load.warm_up(chat)
        first_tokens, _ = await load.time_stops(chat, FIRST_TOKENS)
    return {"First token, 2,000 messages, p50 (ms)": percentile_ms(first_tokens, 50)}


def statements_of(subject: Subject) -> list[Statement]:
    noted = re.findall(r"SQL (\w+) ([01]) (\d+)\n", subject.log.read_text())
    return [Statement(verb, inside == "1", int(size)) for verb, inside, size in noted]
