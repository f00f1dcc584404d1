"""Model, tools, model again. Delegation is recursion."""

from dataclasses import replace
from functools import partial

from agents import db
from agents.errors import RunFailure, ToolError
from agents.gateway.answering import note_reply
from agents.loop.client_call import ClientCall, memory_of, with_files_of_chat
from agents.loop.context import AgentContext, Services
from agents.loop.execution import Execution
from agents.loop.files import PromptFiles
from agents.loop.fitted_call import FittedCall
from agents.loop.handing import is_for_client
from agents.loop.images import PromptImages, round_with_images
from agents.loop.memory import Memory
from agents.loop.pace import Pace
from agents.loop.project import instructions_of
from agents.loop.redirecting import through_redirects
from agents.loop.rights import as_it_is_now
from agents.loop.saving import describe_changes
from agents.loop.sources import credit_sources
from agents.loop.targets import Target
from agents.loop.title import while_titling
from agents.loop.tool_calls import call_tools, resume_tools
from agents.loop.toolbox import Toolbox, toolbox_for
from agents.models import Agent, Step
from agents.models.project import project_for
from agents.runs.history import History
from agents.runs.note_prompts import told_to_parent
from agents.runs.rounds import Round, rounds_of, text_after
from agents.workspace.live import Snapshot, Workspace

CUT_SHORT = "[This was cut short by the token limit.]"
USER_HAS_THEM = "[The user can download these files from the chat, and is shown any images.]"


async def answer(execution: Execution, services: Services) -> None:
    run = execution.run
    if run.has_stored_steps:
        await execution.inherit_steps()
    context = AgentContext(execution, services, run.agent, run.agent.max_depth)
    context = await db.read(context.read_with, run.agent, run.user)
    if (project_id := run.conversation.project_id) and not run.client_prompt:
        context = replace(context, project=await db.read(project_for, run.user, project_id))
    with execution.budget.in_force(context.agent):
        conversing = partial(_answer_with_sources, *await _read_history(context))
        # A title is not worth a stop at one of the run's own limits.
        if run.conversation.wants_title and not execution.meter.is_limited:
            await while_titling(context, conversing)
        else:
            await conversing()


async def _answer_with_sources(context: AgentContext, memory: Memory) -> None:
    await converse(context, memory)
    execution = context.execution
    await credit_sources(execution)
    if prompt := context.client_prompt:
        await db.write(note_reply, execution.run, prompt, execution.drafts)


async def converse(context: AgentContext, memory: Memory) -> str:
    """Calls the model, and then the tools that it asks for, until it has answered."""
    agent, execution = context.agent, context.execution
    images, pace = PromptImages(execution.workspace), Pace(context)
    so_far = await _pick_up(context, memory)
    if so_far.is_whole_answer and not execution.inbox.unread_by(context.parent):
        return so_far.text
    begun = so_far.text
    while True:
        await pace.wait_if_repeating()
        context, target, toolbox = await _equip(context, memory, agent.instructions)
        begun = await _read_notes(context, memory, begun)
        call: FittedCall | ClientCall = FittedCall(context, toolbox, memory, images, begun)
        if prompt := context.client_prompt:
            call = ClientCall(context, toolbox, memory, images, prompt)
        said = await call.make(target, is_last=await pace.is_next_call_last())
        text = text_after(begun, said.step, said.text)
        if said.calls and not (pace.wraps_up and text.strip()):
            if not all(is_for_client(context, each) for each in said.calls):
                await pace.allow_tools(said.step)
            steps = await call_tools(context, said.calls, delegate)
            if any(step.is_clients for step in steps):
                return text
            memory.add_round(round_with_images(text, said.step.replay, steps))
            begun = ""
        elif await _has_more_to_read(context):
            begun = text
        else:
            return f"{text}\n\n{CUT_SHORT}" if said.step.was_cut_short else text


async def delegate(context: AgentContext, call: Step, agent: Agent, task: str) -> list[str]:
    """Returns the answer of a nested agent, which sees only its task, and any notes on that.

    Its failure is a result; a stop ends the whole run.
    """
    levels_left = min(context.levels_left - 1, agent.max_depth)
    if context.agent.owner_id:  # Or anybody could shed an agent's limits by delegating to it.
        context.execution.budget.take_on_limits_of(agent)
    above = (*context.delegators, context.agent.pk)
    workspace = context.execution.workspace
    before = await workspace.snapshot()
    nested = replace(
        context,
        agent=agent,
        levels_left=levels_left,
        parent=call,
        delegators=above,
        turns_unread=0,
        files=context.files.for_delegate(before),
        redirected_to="",
    )
    try:
        answer = await through_redirects(
            nested, call, lambda now: converse(now, Memory({"role": "user", "content": task}))
        )
    except RunFailure as failure:
        context.execution.end_steps_under(call)
        why = f"{agent.name} failed. {failure.message}"
        raise ToolError("\n".join([why, *_notes_on(nested, call, before)])) from None
    finally:
        context.files.hear_from(nested.files)
        if not context.execution.scope.cancel_called:  # Or it may go on, on another worker.
            context.execution.budget.check_ins.end_under(call.position)
    return [answer, *_notes_on(nested, call, before)]


async def _equip(
    context: AgentContext, memory: Memory, instructions: str
) -> tuple[AgentContext, Target, Toolbox]:
    """Gives the agent its instructions, and returns its rights, model and tools as they are now."""
    if context.execution.drafts:  # Otherwise the agent was read a moment ago.
        context = await as_it_is_now(context)
    target = await context.target()
    toolbox = await toolbox_for(context, target)
    of_project = instructions_of(context.project)
    memory.instruct(instructions.strip(), *toolbox.guidance, of_project, context.briefing)
    return context, target, toolbox


async def _read_notes(context: AgentContext, memory: Memory, begun: str) -> str:
    """Returns the text that the agent is to go on from. A note ends what it had begun."""
    inbox = context.execution.inbox
    # Word of a note may still be on its way. A nested agent is cut off when that comes.
    if context.execution.drafts and not context.parent:
        await inbox.refresh()
    if not (notes := inbox.take(context.parent)):
        return begun
    memory.add_notes(begun, notes)
    return ""


async def _has_more_to_read(context: AgentContext) -> bool:
    """A note earns one more call, unless that would stop a whole answer at a limit."""
    await context.execution.inbox.refresh()
    return (
        bool(context.execution.inbox.unread_by(context.parent)) and not context.execution.meter.met
    )


def _notes_on(nested: AgentContext, call: Step, before: Snapshot) -> list[str]:
    redirects = map(told_to_parent, nested.execution.inbox.read_by(call))
    return [*redirects, *_its_changes(nested, before)]


def _its_changes(nested: AgentContext, before: Snapshot) -> list[str]:
    """The agent above may have no tools for files, and must not think that it has to save them."""
    changes = describe_changes(nested.files.changed, before, nested.execution.workspace.now)
    return [changes, USER_HAS_THEM] if changes else []


async def _read_history(context: AgentContext) -> tuple[AgentContext, Memory]:
    """Returns the context with the thread's files, and what there is to tell of the chat.

    It reads in batches, so that a stop ends the reading and no thread is held for long.
    """
    run = context.execution.run
    if run.client_prompt:
        return await with_files_of_chat(context), memory_of(run.client_prompt)
    if run.is_plain_opening and not context.project:
        return context, Memory(
            {"role": "user", "content": run.question.text}, run.conversation.preamble
        )
    target = await context.target()
    history = History(
        run.conversation, context_tokens=target.endpoint.context_tokens, project=context.project
    )
    while not history.is_complete:
        await db.read(history.read_earlier)
    if not history.turns:  # The chat has been deleted, so the gate ends the run.
        await context.execution.admit()
    context.execution.workspace = Workspace(run, history.listing.files)
    files = PromptFiles(history.listing, history.undo_notes)
    return replace(context, turns_unread=len(history.unread), files=files), Memory.of(history)


async def _pick_up(context: AgentContext, memory: Memory) -> Round:
    """After a Continue or a redirect, completes the agent's rounds and adds them to its memory."""
    is_redirected = context.parent and context.execution.inbox.unread_by(context.parent)
    if not (context.execution.run.has_stored_steps or is_redirected):
        return Round("")
    *earlier, last = rounds_of(context.execution.drafts, under=context.parent)
    if earlier and not (last.text.strip() or is_redirected):
        # Once the model has been sent their results, only a nested agent is worth resuming.
        calls = [n.step for n in earlier[-1].calls if n.step.delegate_id or not last.model_call]
        await resume_tools(context, calls, delegate)
    for each in earlier:
        if each.notes:
            memory.add_notes(each.text, each.notes)
        else:
            steps = [node.step for node in each.calls]
            memory.add_round(round_with_images(each.text, each.replay, steps))
    for summary in (node.step for each in earlier for node in each.summaries):
        if summary.summarised_rounds:
            memory.replace_rounds(summary.summarised_rounds, summary.result)
    return last
