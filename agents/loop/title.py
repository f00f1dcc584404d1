"""A new conversation's title, from a model call that is a step of its first run."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

import anyio

from agents import db
from agents.errors import RunFailure
from agents.loop.context import AgentContext
from agents.loop.model_call import call_model
from agents.loop.toolbox import Toolbox
from agents.runs.editing import set_models_title
from agents.runs.progress import mark_answered

ASKING = (
    "Write a title of at most six words, in the same language, for a chat that begins with the "
    "message below. Reply with the title alone.\n\n"
)
QUESTION_LENGTH = 1000
# How long the run stays live for the title, once its answer is whole.
GRACE_SECONDS = 2


async def while_titling(context: AgentContext, answer: Callable[[], Awaitable[object]]) -> None:
    """Writes the title beside the answer, after its first words, so that neither end waits."""
    execution, failure = context.execution, None
    is_answered, is_titled = anyio.Event(), anyio.Event()

    async def write_title() -> None:
        with execution.waits.titling():
            await _write_title(context, is_answered)
        is_titled.set()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(write_title)
        try:
            await answer()
        except RunFailure as error:  # Raised inside, it would come out in a group.
            failure = error
        is_answered.set()
        execution.pulse.beat()
        may_wait = False
        if not failure and not is_titled.is_set():
            # The write is shielded, so that a stop which comes after it finds a whole answer.
            with anyio.CancelScope(shield=True):
                may_wait = await db.write(mark_answered, execution.run, execution.unsaved)
            execution.pulse.beat()
        tasks.cancel_scope.deadline = anyio.current_time() + (GRACE_SECONDS if may_wait else 0)
    if failure:
        raise failure


async def _write_title(context: AgentContext, is_answered: anyio.Event) -> None:
    execution = context.execution
    if execution.run.was_parked and any(draft.step.is_for_title for draft in execution.drafts):
        return
    while not any(draft.text for draft in execution.drafts):
        if is_answered.is_set():
            return
        await execution.pulse.after(execution.pulse.count)
    asked = execution.run.conversation.messages.values_list("text", flat=True)
    question = await db.read(asked.first) or ""
    prompt = [{"role": "user", "content": ASKING + question[:QUESTION_LENGTH]}]
    with suppress(RunFailure):  # The first words stay as the title.
        target = await context.target()
        plain = replace(context, effort="")  # A title is not worth hard thought.
        said = await call_model(plain, target, prompt, Toolbox(), is_last=True, for_title=True)
        await execution.admit()
        if not said.step.was_cut_short:
            await db.write(set_models_title, execution.run.conversation_id, tidy(said.text))


def tidy(reply: str) -> str:
    line = re.sub(r"(?i)^\W*title\W*:", "", reply.strip()).strip().partition("\n")[0]
    return line.strip(" #*_`\"'.\u201c\u201d\u300a\u300b\u3002")
