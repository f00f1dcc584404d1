"""What is known of each kind of server. docs/providers.md says how each fact was checked."""

import re
from dataclasses import dataclass, field

from agents.llm.dialect import NINE_CHARACTERS, Dialect
from agents.wording import Wording

NOTHING_KNOWN = Wording("Nothing is known of what it does after a hang-up.")
_SAID_TO_STOP = Wording("OpenRouter's documentation says that it stops when a stream is closed.")
_SAID_TO_BILL = Wording("OpenRouter's documentation says that it goes on, and bills in full.")
_AFTER_PROMPT = Wording("Users report that it stops, but only once it has read the prompt.")


@dataclass(frozen=True)
class Preset:
    label: str
    # Where it usually is. For a hosted one, the path is also that of any address that lacks it.
    base_url: str = ""
    # Recognises it by its `host:port`, or by `owned_by` in its list of models.
    host: str = ""
    owner: str = ""
    wire: str = "chat"
    dialect: Dialect = field(default_factory=Dialect)
    # Headers that carry the key, beside Authorization, and ones that it always needs.
    key_header: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    after_hang_up: str = NOTHING_KNOWN
    keeps_billing: bool = False
    is_hosted: bool = True
    overflows_silently: bool = False
    # Whether it sends a tool call only once that is whole, and is silent until then.
    holds_tool_calls: bool = False
    ignores_tool_choice: bool = False
    # Whether its other wires take a schema or a forced call, and then pay no heed to it.
    constrains_only_chat: bool = False


PRESETS = {
    "openai": Preset(
        "OpenAI",
        "https://api.openai.com/v1",
        host=r"(\w+\.)?api\.openai\.com",
        wire="responses",
        dialect=Dialect(limit_parameter="max_completion_tokens", extra_body={"store": False}),
        after_hang_up=_SAID_TO_STOP,
    ),
    "azure": Preset(
        "Azure OpenAI",
        "https://RESOURCE.openai.azure.com/openai/v1",
        host=r".+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
        wire="responses",
        dialect=Dialect(limit_parameter="max_completion_tokens"),
        key_header="api-key",
        after_hang_up=_SAID_TO_STOP,
    ),
    "anthropic": Preset(
        "Anthropic",
        "https://api.anthropic.com/v1",
        host=r"api\.anthropic\.com",
        wire="messages",
        key_header="x-api-key",
        headers=(("anthropic-version", "2023-06-01"),),
        after_hang_up=_SAID_TO_STOP,
    ),
    "gemini": Preset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        host=r"generativelanguage\.googleapis\.com",
        dialect=Dialect(needs_signature=True),
        holds_tool_calls=True,
        after_hang_up=_SAID_TO_BILL,
        keeps_billing=True,
    ),
    "deepseek": Preset(
        "DeepSeek",
        "https://api.deepseek.com/v1",
        host=r"api\.deepseek\.com",
        dialect=Dialect(needs_reasoning=True),
        after_hang_up=_SAID_TO_STOP,
    ),
    "openrouter": Preset(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        host=r"openrouter\.ai",
        dialect=Dialect(nests_effort=True, caches_on_request="anthropic/"),
        after_hang_up=Wording(
            "Its documentation says that some of the providers behind it stop, and "
            "that others bill in full."
        ),
    ),
    "groq": Preset(
        "Groq",
        "https://api.groq.com/openai/v1",
        host=r"api\.groq\.com",
        dialect=Dialect(limit_parameter="max_completion_tokens"),
        after_hang_up=_SAID_TO_BILL,
        keeps_billing=True,
    ),
    "mistral": Preset(
        "Mistral",
        "https://api.mistral.ai/v1",
        host=r"(api|codestral)\.mistral\.ai",
        dialect=Dialect(asks_for_usage=False, call_id=NINE_CHARACTERS),
        after_hang_up=_SAID_TO_BILL,
        keeps_billing=True,
    ),
    "vllm": Preset(
        "vLLM",
        "http://localhost:8000/v1",
        owner="vllm",
        after_hang_up=Wording("Its maintainers say that it aborts the request."),
        is_hosted=False,
    ),
    "ollama": Preset(
        "Ollama",
        "http://localhost:11434/v1",
        host=r".+:11434",
        owner="library",
        ignores_tool_choice=True,
        holds_tool_calls=True,
        after_hang_up=_AFTER_PROMPT,
        is_hosted=False,
    ),
    "lmstudio": Preset(
        "LM Studio",
        "http://localhost:1234/v1",
        host=r".+:1234",
        dialect=Dialect(chooses_by_name=False),
        after_hang_up=_AFTER_PROMPT,
        is_hosted=False,
        overflows_silently=True,
    ),
    "llamacpp": Preset(
        "llama.cpp",
        "http://localhost:8080/v1",
        owner="llamacpp",
        constrains_only_chat=True,
        # With progress events it writes, and so sees a hang-up, while it reads a prompt.
        dialect=Dialect(extra_body={"return_progress": True}, chooses_by_name=False),
        after_hang_up=Wording(
            "It cancels a task at the end of the batch in which it sees the hang-up."
        ),
        is_hosted=False,
    ),
    "other": Preset(Wording("Another compatible server"), is_hosted=False),
}


def preset_at(host: str) -> Preset:
    matching = (preset for preset in PRESETS.values() if preset.host)
    return next((p for p in matching if re.fullmatch(p.host, host.lower())), PRESETS["other"])
