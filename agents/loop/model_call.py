"""One call to a model, as a step."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import anyio
from django.utils import timezone

from agents import db, metrics
from agents.errors import RunFailure
from agents.llm.attempts import CallRequests
from agents.llm.client import stream_chat
from agents.llm.dialect import ChatMessage
from agents.llm.events import Finish, Landmark, Usage
from agents.llm.fitting import FittedPrompt
from agents.llm.refusals import ProviderFailure
from agents.llm.tool_calls import ToolCall
from agents.llm.window import reply_room
from agents.loop.asking import disown_reasoning, remember, remember_tagging, requests_to
from agents.loop.context import AgentContext
from agents.loop.execution import Execution
from agents.loop.reply import Reply
from agents.loop.slots import slot_at, wait_for_model
from agents.loop.targets import Target
from agents.loop.toolbox import Toolbox
from agents.models import Step, Stop
from agents.runs.limits import LimitMet
from agents.runs.progress import Draft
from agents.wording import Wording, joined

TITLE_TOKENS = 400  # Room for some reasoning.
_ENDINGS = (Usage, Finish, Landmark)
_NO_ANSWER = Wording("The model finished without writing an answer.")
_OUT_OF_TOKENS = Wording("The model reached its token limit without writing an answer.")


@dataclass(frozen=True)
class Said:
    step: Step
    text: str
    calls: list[ToolCall]
    prompt: FittedPrompt


async def call_model(
    context: AgentContext,
    target: Target,
    messages: list[ChatMessage],
    toolbox: Toolbox,
    *,
    is_last: bool,
    for_title: bool = False,
    for_summary: bool = False,
    can_summarise: bool = False,
    begun: str = "",
    clients_options: Mapping[str, Any] | None = None,
) -> Said:
    """Tool calls are returned only from a stream that ended well, so none is half received."""
    execution = context.execution
    options = _options(context, target, for_title=for_title, for_summary=for_summary)
    if clients_options:  # They include all the tools.
        options |= clients_options
    elif toolbox.offered:
        options |= {"tools": toolbox.offered, **({"tool_choice": "none"} if is_last else {})}
    retries = target.provider.max_retries
    requests = await requests_to(target, messages, options, retries, can_summarise=can_summarise)
    step = context.step(
        Step.Kind.MODEL,
        target.model,
        provider=target.provider,
        is_for_title=for_title,
        is_for_summary=for_summary,
    )
    if not (for_title or for_summary):
        step.read_notes = execution.inbox.for_next_step(context.parent)
    step.take_prices(target.facts)
    step.note = _note(context, step, toolbox, requests)
    if target.is_awaited:
        requests.endpoint = await wait_for_model(context.services.targets, target, execution, step)
    async with slot_at(target.provider, execution, step), execution.running(step):
        with execution.meter.counting(step):
            reply = Reply(await _admit(execution, step, requests), begun)
            try:
                await _ask(context, target, requests, reply, toolbox)
            except RunFailure:
                context.services.targets.forget(target)
                raise
            finally:
                _account(reply, requests)
                reply.part_from_reasoning()
        await remember_tagging(target, reply)
        text = reply.draft.settled["text"]
        if calls := [] if for_summary else reply.calls.calls():
            step.replay = reply.replay(requests.origin)
        elif not (text.strip() or begun.strip() or _may_say_nothing(context)):
            raise RunFailure("empty_answer", _OUT_OF_TOKENS if step.was_cut_short else _NO_ANSWER)
    return Said(step, text, calls, requests.prompt)


def _may_say_nothing(context: AgentContext) -> bool:
    """A model often has nothing to add to a tool's result, and its provider would pass that on."""
    prompt = context.client_prompt
    return bool(prompt and (prompt.tools or context.agent.is_bare))


def _options(
    context: AgentContext, target: Target, *, for_title: bool, for_summary: bool
) -> dict[str, Any]:
    options = dict(_sampling(context, for_title))
    if for_summary:
        options = {"max_tokens": reply_room(target.endpoint.context_tokens)}
    if for_title or for_summary:
        # Reasoning would use up their few tokens, and no later prompt begins with theirs.
        return options | ({"effort": "none"} if target.facts.can_reason else {})
    if context.effort and target.facts.can_reason is not False:
        options["effort"] = context.effort
    return options | {"cache_key": str(context.execution.run.conversation_id)}


def _sampling(context: AgentContext, for_title: bool) -> dict[str, Any]:
    """The agent's, under what a client asked for, which cannot lengthen its longest reply."""
    own = context.agent.sampling
    asked = {"max_tokens": TITLE_TOKENS} if for_title else context.execution.run.sampling
    if context.parent or not asked:
        return own
    longest = [each["max_tokens"] for each in (own, asked) if "max_tokens" in each]
    return own | asked | ({"max_tokens": min(longest)} if longest else {})


async def _admit(execution: Execution, step: Step, requests: CallRequests) -> Draft:
    step.count(requests.prompt.tokens, 0)
    try:
        await execution.admit(*execution.if_new(step), to_call=True)
    except BaseException as error:
        step.count(0, 0)  # It was never sent.
        if isinstance(error, LimitMet):
            await execution.stop_because(Stop.Reason.BUDGET, error.limit)
        raise
    # A nested agent's words are its step's result, and no part of the conversation.
    own = (draft for draft in reversed(execution.drafts) if draft.step is step)
    return next(own) if step.writes_message else Draft(step)


async def _ask(
    context: AgentContext, target: Target, requests: CallRequests, reply: Reply, toolbox: Toolbox
) -> None:
    execution, step = context.execution, reply.draft.step

    async def show_reading(percent: int | None) -> None:
        step.percent_read = percent
        await execution.admit()

    while True:
        try:
            body, is_remembered = await requests.begin(), False
            joins = not execution.meter.is_limited  # A limit is checked at every token.
            async with stream_chat(
                requests.endpoint, body, execution.lines, joins=joins, on_reading=show_reading
            ) as stream:
                async for event in stream:
                    was_seamless = step.is_seamless
                    reply.record(event)
                    if step.is_seamless != was_seamless:
                        await execution.admit()  # Every reader of the text must know.
                    if step.writes_message:
                        execution.pulse.beat_soon()
                    elif not step.is_for_title:
                        execution.nested_pulse.beat_soon()
                    if not is_remembered:
                        is_remembered = True
                        await _remember(execution, step, target, requests)
                    # A report of usage ends a call, and a whole answer is not worth stopping.
                    if execution.meter.is_limited and not isinstance(event, _ENDINGS):
                        await execution.keep_within_limits()
            return reply.end(body.get("max_output_tokens"))
        except ProviderFailure as failure:
            step.percent_read = None
            if not reply.can_begin_again(failure):
                raise
            if (delay := await requests.delay_after(failure)) is None:
                raise
            step.note = _note(context, step, toolbox, requests)
            if delay:
                await _count_down(execution, step, delay, failure)
        reply.begin_again(requests.prompt.tokens)  # It may have been shortened.
        await execution.admit()


async def _remember(execution: Execution, step: Step, target: Target, asked: CallRequests) -> None:
    await remember(target, asked)
    if asked.was_reasoning_refused:
        await db.write(disown_reasoning, execution.run.conversation_id, step, asked.origin)


async def _count_down(execution: Execution, step: Step, delay: float, why: ProviderFailure) -> None:
    step.retry_at, step.retry_reason = timezone.now() + timedelta(seconds=delay), why.message
    try:
        deadline = anyio.current_time() + delay
        await execution.admit()  # Which shows the countdown.
        await anyio.sleep_until(deadline)
    finally:
        step.retry_at, step.retry_reason = None, ""


def _note(context: AgentContext, step: Step, toolbox: Toolbox, requests: CallRequests) -> str:
    left_out = requests.prompt.note(context.turns_unread)
    return joined(
        "\n", [toolbox.note, left_out, requests.note, context.execution.meter.note_on(step)]
    )


def _account(reply: Reply, requests: CallRequests) -> None:
    step = reply.draft.step
    if not (step.usage_is_reported or reply.length or reply.has_prompts_count):
        step.count(0 if requests.was_refused else requests.prompt.tokens, 0)
    metrics.TOKENS.labels("prompt").inc(step.prompt_tokens)
    metrics.TOKENS.labels("completion").inc(step.completion_tokens)
