from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agents.llm.dialect import ChatMessage
from agents.llm.window import BYTES_PER_TOKEN
from agents.models.provider_model import ProviderModel


@dataclass(frozen=True)
class ClientPrompt:
    """What a client of /v1 wants its model to be sent. It is kept in memory, for one run."""

    instructions: str
    messages: list[ChatMessage]
    # Its tools, its format and the like, named as in chat completions. The run has the sampling.
    options: dict[str, Any]
    history_digest: str
    # The offered model that it named, as the request found it.
    offered: ProviderModel | None

    @property
    def tools(self) -> list[dict[str, Any]]:
        return self.options.get("tools") or []

    @cached_property
    def tool_names(self) -> set[str]:
        return {tool["function"]["name"] for tool in self.tools}

    @property
    def least_tokens(self) -> int:
        """A low estimate, which is quick because it counts only the characters of the texts."""
        texts = [self.instructions, *(message["content"] or "" for message in self.messages)]
        return sum(map(len, texts)) // BYTES_PER_TOKEN

    @property
    def is_structured(self) -> bool:
        return bool(self.options.get("response_format", {}).get("type", "text") != "text")
