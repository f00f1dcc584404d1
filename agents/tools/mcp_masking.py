"""Hides what looks like a secret in a command or an address, before a page or the API shows it."""

import re
import shlex

from agents.tools.mcp_address import HIDDEN as HIDDEN
from agents.tools.mcp_address import McpAddress

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_LONG_RUN = re.compile(r"[a-z0-9]{20,}", re.I)
_TOKEN = re.compile(r"[\w+-]{20,}=*")
_NAMED_IN_JSON = re.compile(r'((?:key|token|secret|password)\\?" *: *\\?")[^"\\]+', re.I)


def masked(text: str) -> str:
    text = _NAMED_IN_JSON.sub(rf"\1{HIDDEN}", text)
    return _TOKEN.sub(lambda token: HIDDEN if _is_opaque(token[0]) else token[0], text)


def masked_command(command: str) -> str:
    words = shlex.split(command)
    address = McpAddress("", tuple(words))
    shown = [masked(address.redact_own_words(word)) for word in words]
    return command if shown == words else shlex.join(shown)


def _is_opaque(token: str) -> bool:
    """Keys have long runs that mix letters and digits, and words do not."""
    is_mixed = any(not (run.isalpha() or run.isdigit()) for run in _LONG_RUN.findall(token))
    return is_mixed or bool(_UUID.search(token))
