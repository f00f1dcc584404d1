"""Where an MCP server is, and which of its settings must never be shown."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import PurePath
from uuid import UUID

import httpx2

from agents.errors import ToolError

DEFAULT_TIMEOUT_SECONDS = 300
# However much progress a call reports, it ends after this many of its server's timeouts.
MAX_TIMEOUTS = 12

HIDDEN = "[secret]"

_SECRET_NAME = re.compile(r"key|token|secret|pass|auth|credential|cookie|\bpin\b", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/:@]*:([^/@]+)@")
# This finds a value in a URL's query, or in a header that is given as an argument.
_NAMED_VALUE = re.compile(r"(?<![\w-])([\w-]+)(?:=|: *(?:(?:Bearer|Basic) +)?)(?=([^\s&]+))")
# A shorter value with an innocent name is a mode or a number, and would match ordinary words.
_SHORTEST_UNNAMED_SECRET = 8
# These only carry messages to a server that runs elsewhere, which killing them does not end.
_GO_BETWEENS = {
    *("docker", "docker-compose", "podman", "nerdctl", "kubectl", "ssh"),
    *("mcp-remote", "mcp-proxy", "supergateway"),
}


class NeedsSignIn(ToolError):
    """One person lacks a sign-in, which is no fault of the server's."""


class SignIn(httpx2.Auth):
    """One person's sign-in to a remote server. Only a session of its own sends it."""

    def __init__(self, connection_id: UUID) -> None:
        self.id = connection_id
        # The latest tokens that it has sent, newest first, which a server may quote.
        self.tokens: tuple[str, ...] = ()


@dataclass(frozen=True)
class McpAddress:
    name: str
    command: tuple[str, ...] = ()
    url: str = ""
    # Environment variables for a command, or headers for a URL.
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    is_shared: bool = True
    # A change to it is no reason to restart the server.
    timeout: float = field(default=DEFAULT_TIMEOUT_SECONDS, compare=False)
    sign_in: SignIn | None = field(default=None, repr=False)

    @property
    def owner(self) -> UUID | None:
        return self.sign_in.id if self.sign_in else None

    @property
    def has_process_per_chat(self) -> bool:
        return bool(self.command) and not self.is_shared

    @property
    def runs_elsewhere(self) -> bool:
        """A go-between counts wherever it stands, since `env`, `uv` or a shell may start it."""
        paths = [PurePath(word) for argument in self.command for word in argument.split()]
        programs = [*paths[:1], *(p for p in paths if p.parent.name in {"", "bin", ".bin"})]
        names = {re.split("[@=]", program.name)[0] for program in programs}
        return not self.command or not names.isdisjoint(_GO_BETWEENS)

    def redact(self, text: str) -> str:
        """Blanks out what is named like a secret. Any other variable may be a path or a mode."""
        for name, value in self.secrets.items():
            if _SECRET_NAME.search(name) and value.strip():
                # The last word alone is the token of a header such as "Bearer TOKEN".
                for secret in (value, json.dumps(value)[1:-1], value.split()[-1]):
                    text = text.replace(secret, HIDDEN)
        for token in self.sign_in.tokens if self.sign_in else ():
            text = text.replace(token, HIDDEN)
        return text

    def redact_own_words(self, text: str) -> str:
        """Blanks out more of what the server itself reports, which may quote its settings."""
        for secret in sorted(filter(None, self._secrets_in_passing()), key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        return self.redact(text)

    def _secrets_in_passing(self) -> Iterator[str]:
        for setting in (*self.command, *self.secrets.values()):
            yield from _PASSWORD_IN_URL.findall(setting)
            named = _NAMED_VALUE.findall(setting)
            yield from (value for name, value in named if _SECRET_NAME.search(name))
        yield from (v for v in self.secrets.values() if len(v) >= _SHORTEST_UNNAMED_SECRET)
        for word, following in pairwise((*self.command, "")):
            name, equals, value = word.partition("=")
            if _SECRET_NAME.search(name) and (equals or name.startswith("-")):
                yield value if equals else following
