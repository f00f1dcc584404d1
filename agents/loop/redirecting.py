"""Redirect cuts off what one nested agent is doing. It then goes on from its steps."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

import anyio

from agents.loop.context import AgentContext
from agents.loop.execution import Execution, end_step
from agents.loop.results import keep
from agents.loop.skipping import REDIRECTED, result_of_skip
from agents.models import Step
from agents.runs.rounds import node_of, steps_under
from agents.tools import ToolResult

_CUT_OFF = {Step.State.SKIPPED, Step.State.UNCONFIRMED}


async def through_redirects(
    context: AgentContext, call: Step, converse: Callable[[AgentContext], Awaitable[str]]
) -> str:
    """Has the agent under this call converse, again after each redirect, until it has answered."""
    execution, inbox = context.execution, context.execution.inbox
    if inbox.unread_by(call):  # It was redirected while the run had no worker.
        _cut(execution, call, anyio.CancelScope())
    while True:
        _end_what_was_cut(execution, call)
        notes = [*inbox.read_by(call), *inbox.unread_by(call)]
        picks = [note["model"] for note in notes if note["model"] is not None]
        with (
            anyio.CancelScope() as scope,
            inbox.listening(call, partial(_cut, execution, call, scope)),
        ):
            answer = await converse(replace(context, redirected_to=picks[-1] if picks else ""))
            if not scope.cancel_called:
                return answer


def _cut(execution: Execution, call: Step, scope: anyio.CancelScope) -> None:
    ended = {step.pk for step in steps_under(call, execution.drafts) if step.ended_at}
    execution.calls.being_cut.setdefault(call.pk, ended)
    scope.cancel()


def _end_what_was_cut(execution: Execution, call: Step) -> None:
    """Gives each call that was open a result that says why it ended, and what it may have done."""
    if (ended := execution.calls.being_cut.pop(call.pk, None)) is None:
        return
    for node in node_of(call, execution.drafts).children:
        step, *below = (each.step for each in node.walk())
        for each in (step, *below):
            end_step(each, Step.State.SKIPPED)  # If it was admitted and never began.
        if step.is_tool and step.pk not in ended and step.state in _CUT_OFF:
            keep(step, ToolResult(result_of_skip(step, below, wraps_up=False, why=REDIRECTED)))
            execution.mark_unsaved(step)
