"""Refusals and failures, in OpenAI's shape."""

from typing import Any

from django.http import JsonResponse

from agents.errors import Refusal
from agents.llm.demands import UNMET
from agents.llm.events import storable

NO_RETRY = {"X-Should-Retry": "false"}
TOO_LONG = "context_length_exceeded"

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
# A run that fails with one of these was asked for something that it cannot do.
_FAULTS_OF_THE_REQUEST = {
    *(TOO_LONG, UNMET, "content_filtered", "request_too_large"),
    *("tools_unsupported", "images_unsupported", "image_refused"),
}
# Rights are checked again before each model call. The client is then told as it would be at first.
_STATUSES_FOR_RIGHTS = {
    **dict.fromkeys(["invalid_token", "token_expired"], 401),
    **dict.fromkeys(["token_paused", "model_not_allowed"], 403),
}


class Unsupported(Refusal):
    def __init__(self, param: str, why: str = "") -> None:
        self.param = storable(param[:200])
        super().__init__(400, UNMET, f"{self.param} is not supported. {why}".strip())


class Invalid(Refusal):
    def __init__(self, param: str, fault: str, code: str = "invalid_request") -> None:
        self.param = param
        super().__init__(400, code, f"{param} {fault}.")


def refusal_for_failure(code: str, message: str) -> Refusal:
    code = TOO_LONG if code == "context_overflow" else code
    status = 400 if code in _FAULTS_OF_THE_REQUEST else _STATUSES_FOR_RIGHTS.get(code, 502)
    return Refusal(status, code, message)


def error_body(refusal: Refusal) -> dict[str, Any]:
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    return {
        "error": {
            "message": storable(refusal.message),
            "type": _TYPES.get(refusal.status, kind),
            "param": getattr(refusal, "param", None),
            "code": refusal.code,
        }
    }


def refuse(refusal: Refusal, headers: dict[str, str]) -> JsonResponse:
    # Codex ignores the header and retries a 403, which would get through if the pause were brief.
    status = 400 if refusal.status == 422 or refusal.code == "token_paused" else refusal.status
    if status in {400, 401, 403, 404, 405, 413}:
        headers = headers | NO_RETRY
    elif refusal.code in {"budget_exceeded", "paused"}:
        headers = NO_RETRY
    # Codex shows the body as it is, so a name in it must not be written in escapes.
    as_written = {"ensure_ascii": False}
    return JsonResponse(
        error_body(refusal), status=status, headers=headers, json_dumps_params=as_written
    )
