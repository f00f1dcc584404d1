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
    return Refusal(400 if code in _FAULTS_OF_THE_REQUEST else 502, code, message)


def error_body(refusal: Refusal) -> dict[str, Any]:
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    return {
        "error": {
            "message": refusal.message,
            "type": _TYPES.get(refusal.status, kind),
            "param": getattr(refusal, "param", None),
            "code": refusal.code,
        }
    }


def refuse(refusal: Refusal, headers: dict[str, str]) -> JsonResponse:
    if refusal.status in {400, 401, 403}:
        headers = headers | NO_RETRY
    elif refusal.code in {"budget_exceeded", "paused"}:
        headers = NO_RETRY
    status = 400 if refusal.status == 422 else refusal.status
    return JsonResponse(error_body(refusal), status=status, headers=headers)
