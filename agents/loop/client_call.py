"""A model call with the prompt that a client of /v1 sent, which is never summarised or trimmed."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from agents import db
from agents.errors import RunFailure
from agents.gateway.restoring import OwnResult
from agents.llm import bulk, window
from agents.llm.dialect import IMAGES, ChatMessage
from agents.loop.context import AgentContext
from agents.loop.files import PromptFiles
from agents.loop.images import PromptImages
from agents.loop.memory import Memory
from agents.loop.model_call import Said, call_model
from agents.loop.targets import Target
from agents.loop.toolbox import Toolbox
from agents.models.client_prompt import ClientPrompt
from agents.runs.turns import runs_on_thread
from agents.wording import Wording, joined
from agents.workspace.listing import listing_of
from agents.workspace.live import Workspace

_ABOUT_TOOLS = ("tools", "tool_choice", "parallel_tool_calls")
_RESULTS_CUT = Wording(
    "The model saw only part of its own tools' results, to fit its context window."
)


def memory_of(prompt: ClientPrompt) -> Memory:
    system = [{"role": "system", "content": prompt.instructions}] if prompt.instructions else []
    return Memory(prompt.messages[-1], [*system, *prompt.messages[:-1]])


async def with_files_of_chat(context: AgentContext) -> AgentContext:
    """The files that an agent made for an earlier request are still there for its tools."""
    execution = context.execution
    if not (execution.run.question.parent_id and (context.agent.tools or context.delegates)):
        return context
    chat = execution.run.conversation
    listing = await db.read(lambda: listing_of(chat.pk, runs_on_thread(chat), None))
    execution.workspace = Workspace(execution.run, listing.files)
    return replace(context, files=PromptFiles(listing, []))


@dataclass
class ClientCall:
    context: AgentContext
    toolbox: Toolbox
    memory: Memory
    images: PromptImages
    prompt: ClientPrompt

    async def make(self, target: Target, *, is_last: bool) -> Said:
        self._refuse_what_model_cannot_do(target)
        target = replace(target, token_id=self.context.execution.run.token_id)
        self.context.files.revision_seen = self.context.execution.workspace.now.revision
        sent = [*self.memory.instructions, *self.prompt.messages]
        own, unseen = await self.images.loaded(self.memory.messages[len(sent) :], target)
        options = self._options(target, is_last)
        messages, cut = [*sent, *map(_marked, own)], ""
        if target.endpoint.context_tokens and not self.context.agent.is_bare:
            longest_reply = int(self.context.agent.sampling.get("max_tokens", 0))
            room = window.prompt_budget(target.endpoint.context_tokens, longest_reply)
            fit = partial(_with_own_results_cut, messages, options.get("tools", []), room)
            messages, cut = await bulk.work_on([messages, options], fit)
        toolbox = replace(self.toolbox, note=joined(" ", [self.toolbox.note, unseen, cut]))
        return await call_model(
            self.context, target, messages, toolbox, is_last=is_last, clients_options=options
        )

    def _options(self, target: Target, is_last: bool) -> dict[str, Any]:
        """The agent's last call may still use the client's tools, since that ends the run too."""
        asked, own, clients = self.prompt.options, self.toolbox.offered, self.prompt.tools
        options = {name: asked[name] for name in asked if name not in _ABOUT_TOOLS}
        about_tools = {name: asked[name] for name in _ABOUT_TOOLS if name in asked}
        # A client's "none" is said only of its own tools, and some servers would ignore it.
        must_withhold = own or target.endpoint.preset.ignores_tool_choice
        if must_withhold and about_tools.get("tool_choice") == "none":
            clients = []
            del about_tools["tool_choice"]
        if self.context.execution.calls.wraps_up or (is_last and not clients):
            about_tools["tool_choice"] = "none"
        elif is_last:
            own = []
        tools = [*own, *clients]
        return options | {"verbatim": True} | (about_tools | {"tools": tools} if tools else {})

    def _refuse_what_model_cannot_do(self, target: Target) -> None:
        if self.prompt.tools and not target.endpoint.can_call_tools:
            raise RunFailure("tools_unsupported", "{model} cannot call tools.", model=target.model)
        # Of most models nothing is known, and their servers are left to judge.
        is_blind = target.stored.can_see_images is False
        if is_blind and any(IMAGES in message for message in self.prompt.messages):
            raise RunFailure(
                "images_unsupported", "{model} does not take images.", model=target.model
            )


def _marked(own: ChatMessage) -> ChatMessage:
    return own | {"content": OwnResult(own["content"])} if own["role"] == "tool" else own


def _with_own_results_cut(
    messages: list[ChatMessage], tools: list[dict[str, Any]], room: float
) -> tuple[list[ChatMessage], str]:
    """The client cannot shorten what it has never seen. Returns a note for people too."""
    places = [at for at, each in enumerate(messages) if isinstance(each["content"], OwnResult)]
    if not places or (excess := window.estimate_tokens([*messages, *tools]) - room) <= 0:
        return messages, ""
    results = [messages[at] for at in places]
    fit = window.cut_to(results, max(window.estimate_tokens(results) - excess, 0))
    shorter = dict(zip(places, fit.messages, strict=True))
    note = _RESULTS_CUT if fit.messages_cut else ""
    return [shorter.get(at, each) for at, each in enumerate(messages)], note
