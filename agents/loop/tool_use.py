"""One call of a tool, from its approval until its result and files are kept."""

import logging
from typing import Any

from agents import db
from agents.errors import RunFailure, ToolError
from agents.loop.approval import is_approved
from agents.loop.context import AgentContext
from agents.loop.execution import end_step
from agents.loop.results import keep
from agents.loop.rights import as_it_is_now
from agents.loop.saving import Call, current_call
from agents.loop.toolbox import Toolbox, is_of_workspace, toolbox_for
from agents.models import Step
from agents.runs.settling import interrupted_result
from agents.tools import Tool, ToolContext, ToolResult
from agents.tools.leash import GRACE_SECONDS, Leash
from agents.wording import Wording
from stopproject.logs import about

logger = logging.getLogger(__name__)

DENIED = "The user denied this call, so it was not run. Do not try it again unless asked."
NOT_REPEATED = "The user chose not to repeat it. Do not try it again unless asked."
TIMED_OUT = "It was cancelled after {seconds:g} s, and changed no file."
FILES_LOST = "[The files that it returned were not saved. {why}]"
LEFT_AS_IT_WAS = Wording("It was interrupted, and not repeated. It may have had its effects.")
CANNOT_CONFIRM = Wording("It was cancelled, but cannot confirm that its work has ended.")
WOULD_NOT_END = Wording("It was still running {seconds} s after the cancel.", seconds=GRACE_SECONDS)


async def use_if_approved(context: AgentContext, step: Step, arguments: dict[str, Any]) -> None:
    if await is_approved(context.execution, step):
        await use(context, step, await _if_still_offered(context, step.name), arguments)
    else:
        earlier = interrupted_result(had_acted=True)
        step.result = f"{earlier} {NOT_REPEATED}" if step.acted else DENIED
        step.note = LEFT_AS_IT_WAS if step.acted else step.note
        end_step(step, Step.State.SKIPPED)


async def use(context: AgentContext, step: Step, tool: Tool, arguments: dict[str, Any]) -> None:
    call = Call(context, step)
    try:
        result = await _invoke(call, tool, arguments)
        if not call.is_saved:
            keep(step, result)
    except BaseException as error:
        if not call.is_saved:
            raise
        end_step(step, Step.State.DONE)  # Its changes were recorded just before the cancel.
        if not isinstance(error, ToolError):
            raise
    else:
        if result.files:
            await _save_files(call, result)
        if result.is_error:
            end_step(step, Step.State.FAILED)


async def _invoke(call: Call, tool: Tool, arguments: dict[str, Any]) -> ToolResult:
    context, step, run = call.context, call.step, call.context.execution.run
    # A trial searches the documents of the agent that is being edited.
    agent_id = context.agent.trial_of_id or context.agent.pk
    tool_context = ToolContext(agent_id, str(run.pk), run.user.username)

    async def invoke() -> ToolResult:
        step.acted = True
        current_call.set(call)
        with context.execution.meter.counting_embeddings(step):
            return await tool.invoke(arguments, tool_context)

    leash = Leash(invoke)
    try:
        return await leash.result(tool.timeout, tool.max_timeout)
    except BaseException as error:
        if not leash.has_ended:
            logger.warning(
                "tool would not end",
                extra=about("tool_unended", tool=tool.name, run=run.pk, step=step.pk),
            )
            step.is_undoable = False  # Its changes may yet be recorded.
            _leave_unconfirmed(step, WOULD_NOT_END)
        elif is_of_workspace(tool) and leash.fault and db.is_outage(leash.fault):
            # It ends the run, as at any other write. Its words name the database's address.
            raise leash.fault from None
        elif step.is_undoable:
            if leash.was_cancelled and isinstance(error, ToolError):
                raise ToolError(TIMED_OUT.format(seconds=tool.timeout)) from None
        elif leash.late_result:
            interrupted = interrupted_result(had_acted=True)
            keep(step, ToolResult(f"{interrupted} It then said: {leash.late_result.text}"))
        elif leash.doubt or (step.acted and leash.was_cancelled and not tool.confirms_end):
            _leave_unconfirmed(step, leash.doubt or CANNOT_CONFIRM)
        raise


async def _save_files(call: Call, result: ToolResult) -> None:
    """The tool has finished, whatever becomes of its files."""
    try:
        await call.save_files(result.files, result.text)
    except ToolError as error:
        keep(call.step, result, FILES_LOST.format(why=error))
    except BaseException:
        if not call.is_saved:
            keep(call.step, result, FILES_LOST.format(why="The call was interrupted."))
        end_step(call.step, Step.State.DONE)
        raise


async def _if_still_offered(context: AgentContext, name: str) -> Tool:
    try:
        _, toolbox = await equipped_now(context)
    except RunFailure as failure:
        raise ToolError(f"Not run: {failure.message}") from None
    if name not in toolbox.tools:
        raise ToolError("Not run: the tool was taken from you while the call awaited approval.")
    return toolbox.tools[name]


def _leave_unconfirmed(step: Step, note: str) -> None:
    step.note = note
    end_step(step, Step.State.UNCONFIRMED)


async def equipped_now(context: AgentContext) -> tuple[AgentContext, Toolbox]:
    """What the model was offered may have changed while it wrote, or while a call waited."""
    context = await as_it_is_now(context)
    return context, await toolbox_for(context, await context.target(), ask_again=False)
