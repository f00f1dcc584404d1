"""What one agent is told of the workspace's files, and how much of each its prompt has."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from agents import db
from agents.chats.uploads import IMAGE_EXTENSIONS
from agents.errors import ToolError
from agents.llm.dialect import ChatMessage
from agents.llm.window import SUMMARY
from agents.loop.memory import Memory
from agents.loop.project import ProjectFiles
from agents.models import Attachment
from agents.models.workspace import MAX_PATH_BYTES
from agents.runs.attaching import Question, question_prompt
from agents.runs.excerpts import FileRoom, excerpts_of
from agents.runs.undo_notes import UndoNote
from agents.wording import Wording, joined
from agents.workspace.listing import Listing, WorkspaceFile
from agents.workspace.live import Snapshot
from agents.workspace.paths import MAX_NAMED, some_of

NOT_SHOWN = "[Files of this conversation that you are not shown, and can use {opener} on: {files}]"
UNDONE = "[The user has undone changes that were made earlier to these files: {paths}.]"


class PromptFiles:
    def __init__(self, listing: Listing | None = None, undo_notes: Sequence[UndoNote] = ()) -> None:
        """The files are those that there were as the agent began. Results tell of later changes."""
        self.listing, self.undo_notes = listing or Listing(), undo_notes
        # It only shrinks, so that a server which has refused a prompt need not refuse each round's.
        self.room = FileRoom(math.inf, can_read_on=False)
        # The workspace's revision when the agent's latest model call began.
        self.revision_seen = 0
        # The paths that its calls, and its delegates' calls, have changed.
        self.changed: set[str] = set()
        # For each path that the run has changed, the revision of the last change that it knows of.
        self.known: dict[str, int] = {}
        self._too_long: set[Attachment] = set()
        self._project = ProjectFiles(self.listing.of_project)

    def for_delegate(self, now: Snapshot) -> "PromptFiles":
        """Only an undo within this turn can be of what a delegate remembers."""
        notes = [note for note in self.undo_notes if note.is_of_last_turn]
        files = PromptFiles(Listing(dict(now.files)), notes)
        files.known = dict(self.known)
        return files

    def hear_from(self, delegate: "PromptFiles") -> None:
        self.changed |= delegate.changed
        self.known |= {p: max(delegate.known[p], self.known.get(p, 0)) for p in delegate.changed}

    def learn_of(self, paths: Collection[str], now: Snapshot) -> None:
        self.known |= {path: now.changed_at.get(path, 0) for path in paths}

    def overtaken(self, paths: Collection[str], now: Snapshot, revision: int) -> list[str]:
        """Returns those changed since the revision, or by an agent that works beside this one."""
        return [p for p in paths if now.changed_at.get(p, 0) > min(revision, self.known.get(p, 0))]

    async def put_into(
        self, memory: Memory, for_messages: float, reader: str, *, can_run_code: bool
    ) -> None:
        """Words each question with its files. `reader` names the tool that reads on, if any."""
        await self._project.put_into(memory, for_messages, reader, can_run_code=can_run_code)
        for_messages -= memory.project_files.tokens
        room = FileRoom.within(for_messages, can_read_on=bool(reader), can_run_code=can_run_code)
        if room.covers(self.room):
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
        files = [*self._project.shown, *(file for each in questions for file in each.files)]
        return [file for file in files if file.text_length]

    def are_whole_in(self, memory: Memory, now: Snapshot) -> bool:
        whole = set(self.shown_in(memory)) - self._too_long - self._project.too_long
        return all(file.attachment in whole for file in documents_in(now))

    def notice(self, memory: Memory, opener: str) -> list[ChatMessage]:
        """Tells what was in the turns that were summarised or left out, and a delegate of all."""
        turns = {memory.run_id, *(turn.run_id for turn in memory.turns)} - {None}
        files, origins = self.listing.files, self.listing.origins
        unseen = [file for path, file in files.items() if origins.get(path) not in turns]
        unseen = [file for file in unseen if file.attachment not in self._project.shown]
        undone = {path for note in self.undo_notes if note.turn not in turns for path in note.paths}
        lines = [
            NOT_SHOWN.format(opener=opener, files=named(unseen)) if unseen and opener else "",
            UNDONE.format(paths=some_of(undone)) if undone else "",
        ]
        return [{"role": SUMMARY, "content": line} for line in lines if line]

    def note(self, memory: Memory) -> str:
        """Tells people of the files that the model has only the beginning of."""
        too_long = self._too_long | self._project.too_long
        cut = (file for file in self.shown_in(memory) if file in too_long)
        names = ", ".join(file.name for file in cut if not self.room.wants_sample_of(file))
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
        note = names and (with_tools if self.room.can_read_on else without)
        return joined(" ", [note, self._project.note]) if self._project.note else note

    async def _worded(self, asked: Question, reader: str) -> ChatMessage:
        excerpts = await db.read(excerpts_of, asked.text, asked.files, self.room)
        self._too_long |= {file for file, text in excerpts.items() if len(text) < file.text_length}
        return question_prompt(asked, excerpts, reader, self.room)


def documents_in(now: Snapshot) -> Iterator[WorkspaceFile]:
    """Yields the files that may hold text. For one that was made, only reading it would tell."""
    for path, file in now.files.items():
        is_image = path.rpartition(".")[2].lower() in IMAGE_EXTENSIONS
        if file.attachment.text_length if file.attachment else not is_image:
            yield file


def named(files: Sequence[WorkspaceFile]) -> str:
    """Lists the newest for a model, and attachments before the many files that code may make."""
    chosen = sorted(files, key=lambda file: bool(file.attachment))[-MAX_NAMED:]
    others = [f"and {len(files) - MAX_NAMED:,} others"] if len(files) > MAX_NAMED else []
    return ", ".join([*map(_with_size, chosen), *others]) or "none"


def no_such_file(path: str, now: Snapshot) -> ToolError:
    files = named(list(now.files.values()))
    return ToolError(f"No file is named {path[:MAX_PATH_BYTES]!r}. The files: {files}.")


def _with_size(file: WorkspaceFile) -> str:
    """The size of a file that was made is left out: each change would cost the prompt's cache."""
    if not file.attachment:
        return file.path
    length = file.attachment.text_length
    return f"{file.path} ({length:,} characters)" if length else f"{file.path} (not text)"
