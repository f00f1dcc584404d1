"""An agent's next model call, and the summary that must come first if its memory is too long."""

from dataclasses import dataclass, replace
from functools import partial

from agents.errors import RunFailure
from agents.llm import bulk, window
from agents.llm.dialect import GO_ON, ChatMessage
from agents.llm.fitting import Overflow
from agents.loop.context import AgentContext
from agents.loop.images import PromptImages
from agents.loop.memory import Memory
from agents.loop.model_call import Said, call_model
from agents.loop.summary import parts_to_summarise, summarise
from agents.loop.targets import Target
from agents.loop.toolbox import Toolbox
from agents.wording import joined


@dataclass
class FittedCall:
    context: AgentContext
    toolbox: Toolbox
    memory: Memory
    images: PromptImages
    # The interrupted text that it goes on from.
    begun: str

    async def make(self, target: Target, *, is_last: bool) -> Said:
        try:
            return await self._make_to_fit(target, is_last)
        except RunFailure as failure:
            # Nobody asked for the tools for files, so they must not be why an answer fails.
            bare = self.toolbox.without_file_tools()
            if failure.code != "tools_unsupported" or bare.names or not self.toolbox.for_files:
                raise
            self.toolbox = bare
            return await self._make_to_fit(target, is_last)

    async def _make_to_fit(self, target: Target, is_last: bool) -> Said:
        try:
            return await self._make(target, is_last, may_overflow=True)
        except Overflow as overflow:  # The size is not known, or the estimate was too low.
            smaller = replace(target.endpoint, context_tokens=overflow.context_tokens)
            return await self._make(replace(target, endpoint=smaller), is_last, may_overflow=False)

    async def _make(self, target: Target, is_last: bool, *, may_overflow: bool) -> Said:
        memory, files, toolbox = self.memory, self.context.files, self.toolbox
        now = self.context.execution.workspace.now
        files.revision_seen = now.revision
        fits, can_shorten = await self._make_room(target)
        if toolbox.for_files and may_overflow and fits and files.are_whole_in(memory, now):
            toolbox = toolbox.without_file_tools()
        messages, unseen = await self.images.loaded(memory.messages, target)
        note = joined(" ", [toolbox.note, memory.why_unsummarised, files.note(memory), unseen])
        said = await call_model(
            self.context,
            target,
            [*messages, *self._going_on],
            replace(toolbox, note=note),
            is_last=is_last,
            begun=self.begun,
            can_summarise=may_overflow and can_shorten,
        )
        await self.images.note_refused(said.prompt.refused_images, target)
        return said

    async def _make_room(self, target: Target) -> tuple[bool, bool]:
        """Returns whether the memory fitted as it was, and whether it could be much shorter.

        That takes old parts to summarise, or documents of which a beginning could do.
        """
        memory, files, reader = self.memory, self.context.files, self.toolbox.file_reader
        can_run_code = self.toolbox.can_run_code
        opener = " or ".join(filter(None, [reader, "run_code" if can_run_code else ""]))
        has_files = files.listing.files or files.listing.of_project
        if not (memory.old_parts or reader or has_files or files.undo_notes):
            return True, False
        longest_reply = int(self.context.agent.sampling.get("max_tokens", 0))
        room = window.prompt_budget(target.endpoint.context_tokens, longest_reply)
        fixed = [*memory.instructions, *self.toolbox.offered]
        room -= await bulk.work_on(fixed, partial(window.estimate_tokens, fixed))
        await files.put_into(memory, room, reader, can_run_code=can_run_code)
        memory.files_notice = files.notice(memory, opener)
        room -= await bulk.work_on(self._going_on, partial(window.estimate_tokens, self._going_on))
        tokens = await bulk.work_on(memory.messages, memory.measure)
        if parts := parts_to_summarise(memory, tokens, room):
            await summarise(self.context, target, memory, parts)
            memory.files_notice = files.notice(memory, opener)
        old = sum(part.tokens for part in memory.old_parts)
        return tokens <= room, old > tokens * window.EARLIER_SHARE or bool(files.shown_in(memory))

    @property
    def _going_on(self) -> list[ChatMessage]:
        """Asks for the rest in words. Most servers refuse a prompt that ends with the model."""
        asking = [{"role": "assistant", "content": self.begun}, {"role": "user", "content": GO_ON}]
        return asking if self.begun.strip() else []
