"""The Python tools that the workers load."""

import asyncio

from agents.tools import tool
from benchmarks.soak import ledger

HOUR = 3600


@tool(timeout=HOUR)
async def act(key: str, hold: str = "") -> str:
    """Have an effect."""
    return await _act(key, hold)


@tool(timeout=HOUR, needs_approval=True)
async def act_if_approved(key: str, hold: str = "") -> str:
    """Have an effect, once a person has approved it."""
    return await _act(key, hold)


@tool(timeout=HOUR)
def act_blocking(key: str, hold: str = "", mark: str = "") -> str:
    """Have an effect, in a process of its own."""
    ledger.act_with_processes(key, hold, mark)
    return "Done."


async def _act(key: str, hold: str) -> str:
    ledger.record(key)
    while ledger.is_held(hold):  # noqa: ASYNC110
        await asyncio.sleep(ledger.POLL_SECONDS)
    return "Done."
