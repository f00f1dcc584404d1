"""What a client's own request demands of a call. A call that cannot meet a demand fails."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from agents.errors import RunFailure
from agents.llm.dialect import ChatMessage, forces_a_call
from agents.llm.endpoint import Endpoint
from agents.llm.images import images_in
from agents.llm.refusals import ProviderFailure
from agents.wording import Wording

UNMET = "unsupported_parameter"

_OF_TOOLS_OR_FORMAT = re.compile(
    r"schema|response_format|(text|output_config)\.format|json_object|grammar|\bstrict\b"
    r"|tool_choice|\btools(\[|\.)\d",
    re.IGNORECASE,
)
_OF_AN_ADDRESS = re.compile("downloading|download the", re.IGNORECASE)
_OTHER_CAUSES = {"context_overflow", "quota_spent", "provider_key_refused", "reasoning_refused"}
# A call can do without its effort, which is all that these refusals are about.
_OF_THE_EFFORT = re.compile("thinking may not|when thinking|reasoning_effort", re.IGNORECASE)


def wire_for(endpoint: Endpoint, options: Mapping[str, Any]) -> str:
    is_constrained = "response_format" in options or forces_a_call(options)
    return "chat" if is_constrained and endpoint.preset.constrains_only_chat else endpoint.wire


def check(endpoint: Endpoint, messages: Sequence[ChatMessage], options: Mapping[str, Any]) -> None:
    """Raises for what the server has no word for, or would ignore without saying so."""
    preset = endpoint.preset
    if preset.ignores_tool_choice and forces_a_call(options):
        message = Wording(
            "{server} ignores tool_choice, so it cannot be made to call a tool.",
            server=preset.label,
        )
        raise RunFailure(UNMET, message)
    wants_any_json = options.get("response_format", {}).get("type") == "json_object"
    if wants_any_json and endpoint.wire == "messages":
        raise RunFailure(
            UNMET, "This model's API has no json_object format. Send a json_schema instead."
        )
    # Such a server would fetch the address from inside the team's own network.
    if not preset.is_hosted and any(not url.startswith("data:") for url in images_in(messages)):
        raise RunFailure(
            UNMET, "This model's server is not given addresses to fetch. Send images as data URLs."
        )


def is_refusal_of_one(failure: ProviderFailure, options: Mapping[str, Any]) -> bool:
    """Such a refusal may quote the client's schema, so its words are no guide to another try."""
    said = failure.body
    if failure.is_transient or failure.code in _OTHER_CAUSES or _OF_THE_EFFORT.search(said):
        return False
    is_of_parallel = options.get("parallel_tool_calls") is False and "parallel_tool" in said
    has_schemas = "tools" in options or "response_format" in options
    is_of_schemas = has_schemas and _OF_TOOLS_OR_FORMAT.search(said)
    return bool(is_of_parallel or is_of_schemas or _OF_AN_ADDRESS.search(said))
