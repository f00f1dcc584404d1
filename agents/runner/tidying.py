"""The chores that clear away what is no longer wanted. `upkeep.py` says how often each is done."""

from datetime import timedelta
from typing import Any

from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from agents import db
from agents.chats import uploads
from agents.chats.deleting import clear_away
from agents.connections import ending
from agents.knowledge import vectors
from agents.knowledge.embedder import local_model
from agents.models import (
    Conversation,
    Import,
    ImportPart,
    McpServer,
)
from agents.own.deleting import clear_away_leftovers
from agents.runner.consumer import Runner
from agents.workspace.sweeping import sweep

SESSIONS_AT_ONCE = 100
IMPORTS_KEPT_FOR = timedelta(days=1)


async def end_unused_mcp_servers(runner: Runner) -> None:
    names = await db.read(list, McpServer.objects.values_list("pk", flat=True))
    runner.services.mcp.keep_only(names)
    runner.services.mcp.end_idle()


async def revoke_lapsed_connections(runner: Runner) -> None:
    await ending.revoke_lapsed()


async def delete_unfinished_sign_ins(runner: Runner) -> None:
    await ending.delete_expired_records()


async def forget_deleted_chats(runner: Runner) -> None:
    """Each worker has working folders of its own, and any worker may have deleted the chat."""
    if cached := runner.services.folders.chat_ids:
        living = Conversation.objects.undeleted().filter(pk__in=cached).order_by()
        for chat_id in cached - await db.read(lambda: set(living.values_list("pk", flat=True))):
            runner.services.folders.forget(chat_id)


async def tidy_working_folders(runner: Runner) -> None:
    await runner.services.folders.tidy()


async def free_idle_search_memory(runner: Runner) -> None:
    vectors.forget_idle()
    if local_model:
        await local_model.end_if_idle()


async def delete_forgotten_uploads(runner: Runner) -> None:
    while file := await db.read(uploads.forgotten().first):
        await uploads.remove(file)


async def clear_away_imports(runner: Runner) -> None:
    """An import's file goes when it has ended, and its outcome a day later."""
    old = Import.objects.filter(updated_at__lt=timezone.now() - IMPORTS_KEPT_FOR)
    wanted = Import.objects.unfinished().exclude(pk__in=old)
    await delete_in_batches(ImportPart.objects.exclude(job__in=wanted), 1)
    await delete_in_batches(old, 1)


async def delete_expired_sessions(runner: Runner) -> None:
    expired = Session.objects.filter(expire_date__lt=timezone.now())
    await delete_in_batches(expired, SESSIONS_AT_ONCE)


async def finish_deletions(runner: Runner) -> None:
    await clear_away()


async def clear_away_agents(runner: Runner) -> None:
    await clear_away_leftovers()


async def sweep_workspaces(runner: Runner) -> None:
    await sweep()


async def delete_in_batches(rows: QuerySet[Any], size: int) -> None:
    while ids := await db.read(list, rows.values_list("pk", flat=True)[:size]):
        await db.write(rows.filter(pk__in=ids).delete)
