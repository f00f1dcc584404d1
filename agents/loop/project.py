"""What an agent is told of its chat's project: its instructions, and as much of its files as fits.

That depends on the project and the model alone, so all of its chats open their prompts alike.
"""

import json
import math
from collections.abc import Sequence

from agents import db
from agents.llm.window import SUMMARY, TOKENS_PER_IMAGE
from agents.loop.memory import Memory, Part
from agents.models import Attachment, Project
from agents.runs.attaching import Question, question_prompt
from agents.runs.excerpts import FileRoom, excerpts_of
from agents.wording import Wording

# The files may fill this share of the room for messages. Every question pays for them.
PROJECT_SHARE = 0.4
MAX_PROJECT_TOKENS = 64_000
# What the shortest beginning of a document takes, with the words around it.
LEAST_TOKENS = 250

INSTRUCTIONS = "This conversation is in the project {name}. Its instructions:\n{text}"
OPENING = "[These files belong to this conversation's project. Use them where they help.]"
CLOSING = "[End of the project's files]"


def instructions_of(project: Project | None) -> str:
    if not project or not (text := project.instructions.strip()):
        return ""
    return INSTRUCTIONS.format(name=json.dumps(project.name, ensure_ascii=False), text=text)


class ProjectFiles:
    def __init__(self, files: Sequence[Attachment]) -> None:
        self._files = files
        # Those that the prompt has, and those of them of which it has only the beginning.
        self.shown: list[Attachment] = []
        self.too_long: set[Attachment] = set()
        self._room = FileRoom(math.inf, can_read_on=False)

    async def put_into(
        self, memory: Memory, for_messages: float, reader: str, *, can_run_code: bool
    ) -> None:
        tokens = min(for_messages * PROJECT_SHARE, MAX_PROJECT_TOKENS)
        room = FileRoom(tokens, bool(reader), can_run_code)
        if self._files and not room.covers(self._room):
            self._room, self.shown = room, _as_many_as_fit(self._files, tokens)
            memory.project_files = await db.read(self._worded, reader)

    @property
    def note(self) -> str:
        """Tells people of the files that the model can neither see nor open."""
        can_open = self._room.can_read_on or self._room.can_run_code
        lost = [f for f in self._files if f not in self.shown and (f.image_type or not can_open)]
        names = ", ".join(file.name for file in lost)
        return names and Wording(
            "This model has no room for these files of the project: {names}.", names=names
        )

    def _worded(self, reader: str) -> Part:
        excerpts = excerpts_of(f"{OPENING}{CLOSING}", self.shown, self._room)
        self.too_long = {file for file, text in excerpts.items() if len(text) < file.text_length}
        message = question_prompt(Question(CLOSING, self.shown), excerpts, reader, self._room)
        # Like a summary, a file may say anything, so it is no part of the instructions.
        message |= {"role": SUMMARY, "content": f"{OPENING}\n\n{message['content']}"}
        return Part([message] if self.shown else [])


def _as_many_as_fit(files: Sequence[Attachment], tokens: float) -> list[Attachment]:
    """Documents come first, and otherwise the oldest, so that a new file moves no other."""
    fitting = set()
    for file in sorted(files, key=lambda file: bool(file.image_type)):
        if (least := TOKENS_PER_IMAGE if file.image_type else LEAST_TOKENS) <= tokens:
            fitting.add(file)
            tokens -= least
    return [file for file in files if file in fitting]
