"""One round's tool calls, run side by side. Whatever goes wrong becomes that call's result."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import anyio
from django.utils import timezone

from agents.errors import ToolError
from agents.llm.events import storable
from agents.llm.tool_calls import ToolCall
from agents.loop.context import AgentContext
from agents.loop.execution import Execution, end_step
from agents.loop.handing import hand_to_client, is_for_client
from agents.loop.live_output import showing_output
from agents.loop.questions import taking_questions
from agents.loop.results import keep
from agents.loop.skipping import WRAPPED_UP, result_of_skip
from agents.loop.tool_use import equipped_now, use, use_if_approved
from agents.loop.toolbox import Toolbox, is_of_workspace
from agents.models import Agent, Step
from agents.runs.history import parse_arguments
from agents.runs.rounds import steps_under
from agents.runs.settling import interrupted_result
from agents.tools import ToolResult
from agents.wording import Wording

MAX_CALLS_AT_ONCE = 32
MAX_TITLE_LENGTH = 200
ERROR = "Error: "
ASKING_AGAIN = Wording(
    "It was interrupted, and may already have had its effects. Approving repeats it."
)

Delegate = Callable[[AgentContext, Step, Agent, str], Awaitable[list[str]]]
Work = Callable[[], Awaitable[None]]


async def call_tools(
    context: AgentContext, calls: list[ToolCall], delegate: Delegate
) -> list[Step]:
    steps = [
        context.step(Step.Kind.TOOL, call.name, call_id=call.id, arguments=call.arguments)
        for call in calls
    ]
    for call, step in zip(calls, steps, strict=True):
        if is_for_client(context, call):
            hand_to_client(step)
    if own := [step for step in steps if not step.is_clients]:
        await _run_side_by_side(context, own, delegate, new=steps)
    else:
        await context.execution.admit(*steps)
    return steps


async def resume_tools(context: AgentContext, steps: list[Step], delegate: Delegate) -> None:
    """Of an earlier run's calls, only those that were interrupted are made again.

    After an undo, those on the workspace are not: they were written for files that have gone.
    """
    run = context.execution.run
    if run.was_parked:
        return await _wait_again(context, [step for step in steps if not step.ended_at], delegate)
    is_undone = any(note.is_of_last_turn for note in context.files.undo_notes)
    interrupted = [
        step
        for step in steps
        if _is_taken_up(step, by_itself=run.is_resumption) and not (is_undone and step.is_undoable)
    ]
    if context.execution.calls.wraps_up or not interrupted:
        for step in interrupted:
            _tell_of_skip(context.execution, step)
        return
    for step in interrupted:
        step.state, step.result, step.note = Step.State.RUNNING, "", ""
        step.output, step.acted = "", step.acted and not step.is_undoable
        step.started_at, step.ended_at, step.is_inherited = timezone.now(), None, False
    await _run_side_by_side(context, interrupted, delegate, new=[])


def _is_taken_up(step: Step, *, by_itself: bool) -> bool:
    """Only a person has a failed agent try again. A Skip that came too late to act still does."""
    if step.is_clients:
        return False
    if by_itself:
        return step.was_interrupted and not _ended_in_error(step)
    has_failed = bool(step.delegate_id) and step.state == Step.State.FAILED
    return (step.was_interrupted or has_failed) and step.decision != Step.Decision.SKIPPED


async def _wait_again(context: AgentContext, steps: list[Step], delegate: Delegate) -> None:
    """Goes back into the calls that were open as the run parked. Each has passed the gate."""
    await context.execution.apply_skips()
    async with anyio.create_task_group() as tasks:
        for step in steps:
            arguments = parse_arguments(step.arguments)
            work: Work = partial(use_if_approved, context, step, arguments)
            if agent := step.delegate:
                converse = partial(delegate, context, step, agent, arguments["task"])
                work = partial(_delegate, converse, step)
            tasks.start_soon(_carry_out, context, step, work)


async def _run_side_by_side(
    context: AgentContext, steps: list[Step], delegate: Delegate, new: list[Step]
) -> None:
    context, toolbox = await equipped_now(context)
    planned: list[tuple[Step, Work]] = []
    for step in steps:
        try:
            if len(planned) == MAX_CALLS_AT_ONCE:
                raise ToolError(f"Not run: at most {MAX_CALLS_AT_ONCE} calls can be made at once.")
            planned.append((step, _plan(context, toolbox, step, delegate)))
        except ToolError as error:
            earlier = f" {interrupted_result(had_acted=True)}" if step.acted else ""
            _fail(step, ToolError(f"{error}{earlier}"))
    await context.execution.apply_skips()  # Word of a Wrap up may still be on its way.
    await context.execution.admit(*new)
    async with anyio.create_task_group() as tasks:
        for step, work in planned:
            tasks.start_soon(_carry_out, context, step, work)


def _plan(context: AgentContext, toolbox: Toolbox, step: Step, delegate: Delegate) -> Work:
    if step.name not in toolbox.names:
        known = ", ".join([*toolbox.names, *sorted(toolbox.clients)]) or "none"
        raise ToolError(f"Unknown tool {step.name!r}. The tools that you have: {known}.")
    try:
        arguments = parse_arguments(step.arguments)
    except ValueError as error:
        raise ToolError(f"Invalid arguments. They must be a JSON object, but: {error}.") from None
    if step.name == toolbox.delegation:
        step.delegate, task = _check_delegation(context, toolbox, arguments)
        return partial(_delegate, partial(delegate, context, step, step.delegate, task), step)
    tool = toolbox.tools[step.name]
    step.title = storable(tool.title[:MAX_TITLE_LENGTH])
    tool.check(arguments)
    step.read_only, step.is_undoable = tool.read_only, is_of_workspace(tool) and not step.acted
    if step.acted and not tool.read_only:
        step.state, step.note = Step.State.AWAITING_APPROVAL, ASKING_AGAIN
    elif tool.needs_approval or step.decision == Step.Decision.DENIED:
        if context.execution.run.is_from_client:
            raise ToolError("Not run: it needs approval, which this client has no way to give.")
        step.state = Step.State.AWAITING_APPROVAL
    if step.state == Step.State.AWAITING_APPROVAL:
        return partial(use_if_approved, context, step, arguments)
    return partial(use, context, step, tool, arguments)


def _check_delegation(
    context: AgentContext, toolbox: Toolbox, arguments: dict[str, Any]
) -> tuple[Agent, str]:
    name, task = arguments.get("agent"), arguments.get("task")
    if not isinstance(name, str) or name not in toolbox.delegates:
        raise ToolError(f"Invalid arguments. agent: use one of {', '.join(toolbox.delegates)}.")
    if not isinstance(task, str) or not task.strip():
        raise ToolError("Invalid arguments. task: say what the agent is to do.")
    if context.levels_left <= 0:
        raise ToolError("The depth limit of delegation has been reached. Do the task yourself.")
    return toolbox.delegates[name], task


async def _carry_out(context: AgentContext, step: Step, work: Work) -> None:
    execution = context.execution
    with execution.calls.open(step) as scope:
        async with execution.running(step):
            try:
                with (
                    showing_output(step, execution.nested_pulse.beat_soon),
                    taking_questions(execution, step),
                ):
                    await work()
            except ToolError as error:
                _fail(step, error)
    if scope.cancelled_caught and step.state != Step.State.DONE:
        _tell_of_skip(execution, step)
    await execution.admit()
    execution.waits.check()


def _tell_of_skip(execution: Execution, call: Step) -> None:
    below = steps_under(call, execution.drafts)
    for step in below:
        end_step(step, Step.State.SKIPPED)  # If it was admitted and never began.
    if not call.result.startswith(WRAPPED_UP):
        keep(call, ToolResult(result_of_skip(call, below, wraps_up=execution.calls.wraps_up)))
        execution.mark_unsaved(call)


async def _delegate(converse: Callable[[], Awaitable[list[str]]], step: Step) -> None:
    step.acted = True
    answer, *notes = await converse()
    keep(step, ToolResult(answer), *notes)


def _fail(step: Step, error: ToolError) -> None:
    warning = " It may still be running." if step.state == Step.State.UNCONFIRMED else ""
    keep(step, ToolResult(f"{ERROR}{error}{warning}"))
    end_step(step, Step.State.FAILED)


def _ended_in_error(interrupted: Step) -> bool:
    """A call that times out and cannot confirm its end keeps the state of an interrupted one.

    Only `_fail` tells them apart: the result of any other opens with our words, never a tool's.
    """
    return interrupted.result.startswith(ERROR)
