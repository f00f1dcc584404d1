"""The tool that reads a page or a file on the web."""

from email.message import Message
from functools import partial
from typing import Annotated

import httpx2
from pydantic import Field

from agents.builtin_tools import addresses, web
from agents.builtin_tools.web import DEFAULT_PORTS as DEFAULT_PORTS
from agents.documents.bounds import PAGES, run_reader
from agents.documents.checks import KINDS_BY_TYPE, media_type_of
from agents.documents.readers import read_file
from agents.errors import Refusal
from agents.llm.bodies import read_bytes
from agents.tools import Source, ToolError, ToolResult, tool

MAX_REDIRECTS = 5
# Servers name the smaller character set and send the larger, so browsers read that.
SUPERSETS = {"iso-8859-1": "cp1252", "us-ascii": "cp1252", "gb2312": "gb18030"}


@tool(read_only=True, timeout=web.TIMEOUT_SECONDS)
async def fetch_url(url: Annotated[str, Field(max_length=8000)]) -> ToolResult:
    """Fetch a web page, text file, PDF or Office file, and return its readable text."""
    location = web.parse_url(url.strip())
    for _ in range(MAX_REDIRECTS + 1):
        response, body = await _get(location)
        if not response.has_redirect_location:
            text = await _readable_text(location, response, body)
            source = Source(f"{location.host}{location.path}", str(location), passage=text)
            return ToolResult(text, [source])
        location = web.parse_url(response.headers["Location"], base=location)
    raise ToolError(f"The page redirected more than {MAX_REDIRECTS} times.")


async def _get(url: httpx2.URL) -> tuple[httpx2.Response, bytes]:
    async with addresses.request("GET", url) as response:
        body = await read_bytes(response, web.MAX_BYTES) if response.is_success else b""
        return response, body


async def _readable_text(url: httpx2.URL, response: httpx2.Response, body: bytes) -> str:
    if not response.is_success:
        raise ToolError(f"The server answered HTTP {response.status_code}.")
    name, notes = _name_of(url, response), []
    if len(body) == web.MAX_BYTES:
        limit = f"{web.MAX_BYTES // 2**20} MiB"
        if not media_type_of(body).startswith("text/"):
            raise ToolError(f"The file is over the limit of {limit}.")
        notes.append(f"The page was cut: only its first {limit} were fetched.")
    # A declared charset is taken from `encoding`, which is always one that Python has.
    charset = response.encoding if response.charset_encoding else None
    reader = partial(
        read_file, name=name, charset=SUPERSETS.get(charset or "", charset), url=str(url)
    )
    try:
        reading = await run_reader(reader, body, PAGES)
    except Refusal as refusal:
        raise ToolError(refusal.message) from None
    # The notes come first, since a long result loses its end.
    return "".join(f"[Note: {note}]\n" for note in [*notes, *reading.notes]) + reading.text


def _name_of(url: httpx2.URL, response: httpx2.Response) -> str:
    """Returns a name that leads to the right reader: the file's own, if its type is vague."""
    headers = Message()
    headers["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    name = headers.get_filename(url.path)
    kind = response.headers.get("Content-Type", "text/html").partition(";")[0].strip().lower()
    if kind.startswith(("image/", "audio/", "video/")) and not kind.endswith("xml"):
        raise ToolError(f"It is {kind}, which has no readable text.")
    if "html" in kind:
        return "page.html"
    if kind in KINDS_BY_TYPE:
        return f"file.{KINDS_BY_TYPE[kind]}"
    return "file.txt" if kind.startswith("text/") and not name.endswith(".ipynb") else name
