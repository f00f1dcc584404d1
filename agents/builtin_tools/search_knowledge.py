from typing import Annotated

from pydantic import Field

from agents.knowledge.search import search
from agents.tools import Source, ToolContext, ToolResult, tool


@tool(read_only=True)
async def search_knowledge(
    query: Annotated[str, Field(min_length=1, max_length=2000)], context: ToolContext
) -> ToolResult:
    """Search the documents that you were given. Returns the best passages, with their files.

    After what you take from a passage, cite its file's name in square brackets.
    """
    passages = await search(context.agent_id, query, context.username)
    entries, seen = [], set()
    for passage in passages:
        document = passage.document
        notes = [] if document in seen else [f"[Note: {note}]" for note in document.notes]
        entries.append("\n".join([f"[From {document.name}]", *notes, passage.text]))
        seen.add(document)
    sources = [Source(passage.document.name, passage=passage.text) for passage in passages]
    return ToolResult("\n\n".join(entries) or "No document has a passage that matches.", sources)
