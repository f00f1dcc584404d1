"""Which of a thread's documents one agent has in its prompt, and how much of each."""

import math
from collections.abc import Sequence
from dataclasses import replace

from agents import db
from agents.llm.dialect import ChatMessage
from agents.llm.window import SUMMARY
from agents.loop.memory import Memory
from agents.models import Attachment
from agents.runs.attaching import Question, question_prompt
from agents.runs.excerpts import FileRoom, excerpts_of
from agents.wording import Wording

NOT_SHOWN = "[Files of this conversation that you are not shown, and can use {reader} on: {files}]"
MAX_NAMED = 20


class PromptFiles:
    def __init__(self, documents: Sequence[Attachment] = ()) -> None:
        """The documents are all those of the thread, whether or not the agent is shown them."""
        self.documents = documents
        # It only shrinks, so that a server which has refused a prompt need not refuse each round's.
        self.room = FileRoom(math.inf, can_read_on=False)
        self._too_long: set[Attachment] = set()

    async def put_into(self, memory: Memory, for_messages: float, reader: str) -> None:
        """Words each question with its files. `reader` names the tool that reads on, if any."""
        room = FileRoom.within(for_messages, can_read_on=bool(reader))
        if room.tokens >= self.room.tokens and room.can_read_on == self.room.can_read_on:
            return
        self.room, self._too_long = room, set()
        for index, turn in enumerate(memory.turns):
            if turn.asked.files:
                question = await self._worded(turn.asked, reader)
                memory.turns[index] = replace(turn, messages=[question, *turn.messages[1:]])
        if memory.asked.files:
            memory.question = await self._worded(memory.asked, reader)

    def shown_in(self, memory: Memory) -> list[Attachment]:
        questions = [*(turn.asked for turn in memory.turns), memory.asked]
        return [file for question in questions for file in question.files if not file.image_type]

    def are_whole_in(self, memory: Memory) -> bool:
        return not self._too_long and len(self.shown_in(memory)) == len(self.documents)

    def notice(self, memory: Memory, reader: str) -> list[ChatMessage]:
        """Names those of turns that were summarised or left out, and for a delegate all."""
        shown = set(self.shown_in(memory))
        unseen = [file for file in self.documents if file not in shown]
        if not (unseen and reader):
            return []
        return [{"role": SUMMARY, "content": NOT_SHOWN.format(reader=reader, files=named(unseen))}]

    def note(self, memory: Memory) -> str:
        """Tells people of the files that the model has only the beginning of."""
        names = ", ".join(file.name for file in self.shown_in(memory) if file in self._too_long)
        with_tools = Wording(
            "Too long for this model to take in at once: {names}. It has the beginning, and can "
            "search and read the rest.",
            names=names,
        )
        without = Wording(
            "Too long for this model: {names}. It cannot call tools, so the beginning is all "
            "that it has.",
            names=names,
        )
        return names and (with_tools if self.room.can_read_on else without)

    async def _worded(self, asked: Question, reader: str) -> ChatMessage:
        excerpts = await db.read(excerpts_of, asked.text, asked.files, self.room)
        self._too_long |= {file for file, text in excerpts.items() if len(text) < file.text_length}
        return question_prompt(asked, excerpts, reader)


def named(files: Sequence[Attachment]) -> str:
    """Lists the newest for a model."""
    names = [f"{file.name} ({file.text_length:,} characters)" for file in files[-MAX_NAMED:]]
    older = [f"and {len(files) - MAX_NAMED:,} older ones"] if len(files) > MAX_NAMED else []
    return ", ".join([*names, *older])
