"""The controls over live runs, as the API, the page and the status socket all offer them."""

import asyncio
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User

from agents import db
from agents.chats import deleting
from agents.errors import Refusal, not_found
from agents.models import Agent, AuditEntry, Conversation, Partial, Run, Stop, Token
from agents.models.base import as_key, as_uuid
from agents.models.run import RunQuerySet
from agents.runner.lifecycle import current_runner
from agents.runs import branching, skips, undoing
from agents.runs.admission import BUSY
from agents.runs.choosing import NO_PICK, Pick
from agents.runs.continuing import Continue
from agents.runs.oversight import Selection
from agents.runs.sending import Send
from agents.runs.stopping import StopRequest

# A send interrupts this often at most, since somebody else may send between its stop and itself.
INTERRUPTIONS = 3


async def stop_run(user: User, run_id: object, partial: str | None = None) -> bool:
    """Stops this run alone, or its client's loop. Returns whether this request stopped it."""
    request = StopRequest(by=user, partial=partial)
    runner, pk = current_runner(), as_uuid(run_id, "run")
    # Its sender may always stop it, which its own worker can tell without the database.
    is_own = pk in runner.jobs and runner.jobs[pk].execution.run.user_id == user.pk
    if not is_own and not await db.look_up(Run.objects.stoppable_by(user).filter(pk=pk).exists):
        raise not_found("run")
    return bool(await runner.stop([pk], request))


async def abort_agent(
    user: User, agent_id: object, partial: str | None = None, *, for_everyone: bool = False
) -> list[UUID]:
    """Stops each live run in which the agent takes part, and returns those that it stopped."""
    if for_everyone and not user.is_staff:
        raise Refusal(403, "staff_only", "Only staff can stop other people's runs.")
    request = StopRequest(by=user, partial=partial, default_partial=Partial.DISCARD)
    if for_everyone:
        request = replace(request, action=AuditEntry.Action.STOP_AGENT, target=str(agent_id))

    agent = as_key(agent_id, "agent")

    def within_reach() -> RunQuerySet:
        return Run.objects.all() if for_everyone else Run.objects.joined_by(user)

    def find_runs() -> list[UUID]:
        runs = within_reach().live().involving(agent)
        if not (found := list(runs.values_list("pk", flat=True))):
            known = Agent.objects.all() if user.is_staff else Agent.objects.open_to(user)
            known.find(agent)  # To others it does not exist.
        return found

    request = replace(request, loops_among=lambda: within_reach().filter(agent=agent))
    return await current_runner().stop(await db.look_up(find_runs), request)


async def stop_many(staff: User, selection: Selection) -> list[UUID]:
    request = StopRequest(by=staff, reason=Stop.Reason.ADMIN, action=selection.action)
    target, run_ids = await db.look_up(selection.find)
    request = replace(request, target=target, loops_among=selection.past_runs)
    return await current_runner().stop(run_ids, request)


async def send(message: Send, *, tether: asyncio.Task[Any] | None = None) -> Run:
    runner = current_runner()
    for _ in range(INTERRUPTIONS if message.when_busy == "interrupt" else 0):
        try:
            return await runner.submit(message, tether=tether)
        except Refusal as refusal:
            if refusal.code != BUSY:
                raise
        await runner.stop(await db.read(message.runs_in_the_way), StopRequest(by=message.user))
    return await runner.submit(message, tether=tether)


async def wrap_up(
    user: User,
    run_id: object,
    *,
    stop_if_abandoned: bool = False,
    pick: Pick = NO_PICK,
    resumable: bool = False,
    token: Token | None = None,
) -> UUID:
    """Returns the run that gives the last answer: this one, or if it has ended a continuation."""
    if live_id := await db.write(skips.wrap_up, user, run_id):
        return live_id
    last = Continue(
        user, run_id, stop_if_abandoned, wraps_up=True, pick=pick, resumable=resumable, token=token
    )
    return (await current_runner().submit(last)).pk


async def select_version(user: User, run_id: object) -> UUID:
    """Returns the id of the conversation, which now shows this run's version of its turn."""
    found = await db.render(branching.find_leaf, user, run_id)
    return await current_runner().write_past_title(lambda: branching.select(user, run_id, found))


async def set_undone(user: User, run_id: object, *, is_undone: bool) -> None:
    found = await db.render(undoing.look_into, user, run_id)
    await current_runner().write_past_title(
        lambda: undoing.set_undone(user, run_id, is_undone, found)
    )


async def delete_conversation(user: User, conversation_id: object) -> None:
    conversation = await db.read(Conversation.objects.owned_by(user).find, conversation_id)
    live = Run.objects.live().filter(conversation=conversation).values_list("pk", flat=True)
    await current_runner().stop(await db.read(list, live), StopRequest(by=user))
    await db.write(deleting.hide_chats, Conversation.objects.filter(pk=conversation.pk), user)
    await deleting.clear_away_briefly()
