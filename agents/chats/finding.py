"""Keeps the search index current, off the path of any run."""

from dataclasses import replace
from functools import partial

import anyio
from django.contrib.auth.models import User

from agents import db
from agents.chats import listing, search

CATCH_UP_SECONDS = 1


async def index_messages() -> None:
    while batch := await db.read_slowly(search.next_batch):
        await db.write(search.store, batch)


async def find(
    user: User, number: int, query: str, *, archived: bool, project_id: str = ""
) -> listing.Page:
    """Lists or searches chats. A search indexes first, so it finds what was said a moment ago."""
    page_of = partial(listing.page_of, user, number, project_id=project_id)
    if not query.strip():
        return await db.read(page_of, archived=archived)
    with anyio.move_on_after(CATCH_UP_SECONDS) as catching_up:
        await index_messages()
    found = await db.read_for(user.username, page_of, query=query)
    return replace(found, is_partial=catching_up.cancelled_caught)
