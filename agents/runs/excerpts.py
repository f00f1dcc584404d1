"""How much of a question's documents a model is given: each whole, or else its beginning.

That depends on the question and the model alone, so later turns leave the prompt's prefix as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from agents.documents.checks import extension_of
from agents.llm.window import BYTES_PER_TOKEN, TOKENS_PER_IMAGE, estimate_tokens
from agents.models import Attachment
from agents.workspace.texts import Text

# A question with its files may fill this share of the room for messages.
QUESTION_SHARE = 0.75
# Beginnings take this share of that, which leaves the model room to read on.
BEGINNINGS_SHARE = 1 / 3
MAX_BEGINNINGS_TOKENS = 8000
# For beginnings that are all the model gets, and for whole files if its window is not known.
GENEROUS_TOKENS = 128_000
SHORTEST_TOKENS = 100
# Of a file of data, an agent that can run code needs only enough to see how it is laid out.
SAMPLE_TOKENS = 1000
DATA_EXTENSIONS = {"csv", "tsv", "xls", "xlsx", "xlsm", "ods", "json", "jsonl", "xml", "log"}


@dataclass(frozen=True)
class FileRoom:
    """What a model has for one question."""

    tokens: float
    can_read_on: bool
    can_run_code: bool = False

    @classmethod
    def within(cls, for_messages: float, *, can_read_on: bool, can_run_code: bool = False) -> Self:
        is_known = for_messages != float("inf")
        tokens = for_messages * QUESTION_SHARE if is_known else GENEROUS_TOKENS
        return cls(tokens, can_read_on, can_run_code)

    def covers(self, other: "FileRoom") -> bool:
        """Tells whether what was worded for the other room can stay as it is."""
        return self.tokens >= other.tokens and replace(self, tokens=other.tokens) == other

    def wants_sample_of(self, file: Attachment) -> bool:
        is_long = file.text_length > SAMPLE_TOKENS * BYTES_PER_TOKEN
        return self.can_run_code and is_long and extension_of(file.name) in DATA_EXTENSIONS

    @property
    def for_beginnings(self) -> float:
        if self.can_read_on:
            return min(self.tokens * BEGINNINGS_SHARE, MAX_BEGINNINGS_TOKENS)
        return GENEROUS_TOKENS

    def guess_length(self, files: Sequence[Attachment]) -> int:
        """Returns about how many characters the files will add to a prompt, and reads none."""
        most, beginning = self.tokens * BYTES_PER_TOKEN, self.for_beginnings * BYTES_PER_TOKEN
        lengths = (file.text_length if file.text_length <= most else beginning for file in files)
        return int(min(sum(lengths), most))


def excerpts_of(
    question: str, files: Sequence[Attachment], room: FileRoom
) -> dict[Attachment, str]:
    """The shortest documents stay whole while they fit, and the others share what is left."""
    documents = sorted((f for f in files if not f.image_type), key=lambda file: file.text_length)
    free = room.tokens - (len(files) - len(documents)) * TOKENS_PER_IMAGE
    free -= _tokens_of(question, *(words for file in files for words in (file.name, *file.notes)))
    excerpts = {}
    for done, file in enumerate(documents, 1):
        spare = free - (len(documents) - done) * SHORTEST_TOKENS
        if room.wants_sample_of(file):
            excerpts[file] = stretch_of(file, 0, min(SAMPLE_TOKENS, free / len(documents)))
            free -= _tokens_of(excerpts[file])
        elif file.text_length <= spare * BYTES_PER_TOKEN:
            text = file.read_text(0, file.text_length)
            if (tokens := _tokens_of(text)) <= spare:
                excerpts[file], free = text, free - tokens
    long = [file for file in documents if file not in excerpts]
    for file in long:
        excerpts[file] = stretch_of(file, 0, min(free, room.for_beginnings) / len(long))
    return excerpts


def stretch_of(file: Text, start: int, tokens: float) -> str:
    """Returns as much as the tokens hold. It ends with a line if it can, so no row is halved."""
    tokens = max(tokens, SHORTEST_TOKENS)
    text = file.read_text(start, int(tokens * BYTES_PER_TOKEN))
    while (taken := _tokens_of(text)) > tokens:
        text = text[: int(len(text) * min(tokens / taken, 0.99))]
    if start + len(text) >= file.text_length:
        return text
    end = max(text.rfind("\n", len(text) // 2), 0) or text.rfind(" ", len(text) // 2)
    return text[: end + 1] or text


def _tokens_of(*texts: str) -> int:
    return estimate_tokens({"content": text} for text in texts)
