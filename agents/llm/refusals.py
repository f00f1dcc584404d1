"""Reads a server's error, however it is worded, as a cause that a person can act on."""

import json
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from agents.errors import RunFailure
from agents.llm.events import storable
from agents.wording import Wording

MAX_BODY_READ = 10_000

# The first whose words or status match is the cause. Words come first, since statuses vary.
_CAUSES = [
    (
        "reasoning_refused",
        "invalid.{1,3}signature.{1,10}thinking|thinking.{0,80}cannot be modified"
        "|invalid.{1,3}data.{1,10}redacted_thinking|corrupted thought signature"
        r"|invalid_encrypted_content|item (with id )?\Wrs_|required \Wreasoning\W item"
        r"|cannot contain \Wthinking|items are not persisted",
        (),
        Wording("The model's server refused the model's own earlier reasoning."),
    ),
    (
        "wire_refused",
        r"(\buse|only (supported|available)|not (supported|accessible|available|support))"
        r"( (in|on|by|via|with|through))?( the)?\W+(/?v1/)?"
        "(responses|chat.completions|(?<=/)messages)|not a chat model|unsupported_api_for_model"
        "|(chatCompletion|responses) operation does not|requested operation is unsupported"
        "|responses api is (not )?enabled|api version not supported",
        (),
        Wording("The model is not served by this API."),
    ),
    (
        "provider_busy",
        "Context size has been exceeded",  # Which llama.cpp says to every call that it then aborts.
        (),
        Wording(
            "The server's slots share one context, and it filled up. An admin can set "
            "“most calls at once” to 1, or start llama.cpp with --parallel."
        ),
    ),
    (
        "context_overflow",
        "context.(length|size|window|limit)|maximum (context|model length)|prompt is too long"
        "|input token count|too large for model|reduce the length|n_ctx",
        (),
        Wording("The conversation does not fit the model's context window."),
    ),
    (
        "quota_spent",
        "insufficient.(quota|balance|credits)|credit balance|more credits|hard.limit"
        "|PerDay|payment_required",
        (402,),
        Wording("The account's quota or credit at the provider is spent."),
    ),
    (
        "image_refused",
        r"(invalid|unsupported|empty|many|process|decode|load|support|at most \d+)\W?.{0,20}image"
        r"|image.{0,40}(exceed|too.(large|small|big)|dimension|parse|not.support|only support)"
        r"|\.image\.source|not (a )?multimodal|not support (vision|multimodal)|variant .image_url"
        "|image_content_policy|input image",
        (),
        Wording("The model's server refused an image."),
    ),
    (
        "content_filtered",
        "content.(filter|policy|management)|moderation|flagged|prohibited.content"
        "|exists risk|ResponsibleAI",
        (),
        Wording("The provider's content filter blocked this."),
    ),
    (
        "tools_unsupported",
        "not support (tools|function)|support tool use|enable-auto-tool-choice|tools param requires"
        r"|(?<!parallel.)(tool|function).(calling|use|calls)\W+(is |are )?not supported",
        (),
        Wording(
            "This agent's model cannot call tools. Choose another model, or take its tools away."
        ),
    ),
    (
        "provider_key_refused",
        "api.key.(not valid|invalid)|(invalid|incorrect|valid).api.key",
        (401,),
        Wording("The model's server refused the API key."),
    ),
    (
        "model_not_found",
        r"model.{0,100}(not.found|not.exist|not a valid)"
        r"|(invalid|unknown|no such|not a valid).model|DeploymentNotFound|\"model: ",
        (),
        Wording("The server does not know this model."),
    ),
    ("provider_busy", "rate.limit", (429,), Wording("The model's server is over its rate limit.")),
    ("request_too_large", "", (413,), Wording("The request is too large for the model's server.")),
    ("provider_forbidden", "", (403,), Wording("The model's server refused this request.")),
    ("provider_not_found", "", (404, 405), Wording("There is no such API at this address.")),
    (
        "provider_moved",
        "",
        range(300, 400),
        Wording("The address redirects. Should it start with https?"),
    ),
]
_DESPITE_429 = {"quota_spent"}
_DESPITE_5XX = {
    "provider_busy",
    "quota_spent",
    "context_overflow",
    "tools_unsupported",
    "image_refused",
}


class ProviderFailure(RunFailure):
    def __init__(
        self, code: str, message: str, *, is_transient: bool = False, **values: object
    ) -> None:
        super().__init__(code, message, **values)
        self.is_transient = is_transient
        # Whether the model wrote a tool call that its server could not read, which is chance.
        self.is_botched_call = False
        self.retry_after: float | None = None
        # What the server said, for code to read. It may quote the key, so it is never shown.
        self.body = ""


def refusal(status: int | None, body: str, headers: Mapping[str, str] = {}) -> ProviderFailure:
    """For an error reply, or with no status for an error inside a 200."""
    body = body[:MAX_BODY_READ]
    if "tool_use_failed" in body:  # The body quotes the model, whose words are no cause.
        message = Wording("The model wrote a tool call that its server could not read.")
        failure = ProviderFailure("provider_error", message, is_transient=True)
        failure.is_botched_call = True
        return failure
    if status is None and (stated := re.search(r'"(?:code|status_code)":\s*"?([345]\d\d)\b', body)):
        status = int(stated[1])
    elif status is None and re.search('overloaded|server_error|over capacity|"api_error"', body):
        status = 503
    # A busy or broken server may mention anything, so only a few wordings outrank its status.
    possible = _DESPITE_429 if status == 429 else _DESPITE_5XX if (status or 0) >= 500 else None
    candidates = (c for c in _CAUSES if c[1] and (possible is None or c[0] in possible))
    by_words = (c for c in candidates if re.search(c[1], body, re.IGNORECASE))
    by_status = (c for c in _CAUSES if status in c[2])
    failed = Wording("The model's server failed with HTTP {status}.", status=status)
    unknown = (
        "provider_error",
        "",
        (),
        failed if status else Wording("The model's server failed."),
    )
    code, _, _, summary = (status != 401 and next(by_words, None)) or next(by_status, unknown)
    # Bodies about a key tend to quote part of it.
    detail = "" if code == "provider_key_refused" else _human_part(body)
    is_transient = code == "provider_busy" or (
        code == "provider_error" and status is not None and (status >= 500 or status == 408)
    )
    quoting = Wording("{summary} It said: {detail}", summary=summary, detail=detail)
    failure = ProviderFailure(code, quoting if detail else summary, is_transient=is_transient)
    failure.body, failure.retry_after = body, _stated_delay(headers, body)
    return failure


def _human_part(body: str) -> str:
    found: object = body
    with suppress(ValueError, RecursionError):
        found = json.loads(body)
    while found and isinstance(found, dict | list):
        if isinstance(found, list):
            found = found[0]
        else:
            keys = ("error", "message", "detail", "msg", "x_groq", "choices")
            found = next((found[key] for key in keys if found.get(key)), "")
    text = " ".join(storable(str(found or "")).split())
    return "" if text.startswith("<") else text


def _stated_delay(headers: Mapping[str, str], body: str) -> float | None:
    readings: list[Callable[[], float]] = [
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0),
        lambda: float(re.findall(r'"retryDelay":\s*"([\d.]+)s"', body)[0]),
    ]
    for read in readings:
        with suppress(LookupError, ValueError, OverflowError):
            if 0 <= (seconds := read()) < 10**8:
                return seconds
    return None
