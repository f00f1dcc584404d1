"""The little that is asked of the database itself, such as runs that no client was told of."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from typing import Any

import psycopg

from benchmarks.soak.client import RETRY_SECONDS
from benchmarks.soak.turns import Row

_RUNS = """
SELECT question.text, run.id::text, run.continues_id::text, run.state,
       coalesce(stop.reason, run.error_code), run.worker <> '00000000-0000-0000-0000-000000000001',
       extract(epoch FROM run.created_at)::float - %s, run.workers_lost
FROM agents_run run
JOIN agents_message question ON question.id = run.question_id
LEFT JOIN agents_stop stop ON stop.run_id = run.id
ORDER BY run.created_at
"""
_STRANDED = """
SELECT 1 FROM agents_run run LEFT JOIN agents_worker worker ON worker.id = run.worker
WHERE state IN ('queued', 'running') AND coalesce(worker.lease_until, run.due_at) < now() LIMIT 1
"""
_CONTINUATION = "SELECT id::text FROM agents_run WHERE continues_id = %s AND NOT is_resumption"


async def rows_by_question(url: str) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for question, *row in await query(url, _RUNS, time.time() - time.monotonic()):
        rows[question].append(Row(*row))
    return rows


async def continuation_of(url: str, run: str) -> str | None:
    """Finds the run that a person's request started, if its reply was lost."""
    return next((pk for [pk] in await query(url, _CONTINUATION, run)), None)


async def is_any_run_stranded(url: str) -> bool:
    """Says whether one is still with a lost worker, or waits for another to claim it."""
    return bool(await query(url, _STRANDED))


async def query(url: str, sql: str, *values: object) -> list[Any]:
    while True:
        with suppress(psycopg.OperationalError):
            async with await psycopg.AsyncConnection.connect(url) as database:
                return await (await database.execute(sql, values)).fetchall()
        await asyncio.sleep(RETRY_SECONDS)
