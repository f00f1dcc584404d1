"""How what a tool returns is kept on its step."""

from agents.llm.events import storable
from agents.models import Step
from agents.tools import Source, ToolResult
from agents.tools.definition import MAX_RESULT_LENGTH as MAX_RESULT_LENGTH

MAX_SOURCES = 20


def keep(step: Step, result: ToolResult, *notes: str) -> None:
    step.result = worded(result.text, *notes)
    step.sources = [_as_stored(source) for source in result.sources[:MAX_SOURCES]]


def worded(text: str, *notes: str) -> str:
    """The notes follow the text, however much of that is cut."""
    if len(text) > MAX_RESULT_LENGTH:
        text = f"{text[:MAX_RESULT_LENGTH]}\n[Truncated: the result had {len(text):,} characters.]"
    return storable("\n".join(each for each in (text, *notes) if each.strip())) or "(no output)"


def _as_stored(source: Source) -> dict[str, str]:
    stored = {"title": storable(source.title[:2000]), "url": storable(source.url[:2000])}
    passage = storable(source.passage[:MAX_RESULT_LENGTH])
    return stored | {"passage": passage} if passage else stored
