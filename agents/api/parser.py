"""Teaches Ninja's parser a button's form, and a limit on how much it builds from JSON."""

import json
from typing import Any

from django.http import HttpRequest
from ninja.parser import Parser

from agents.errors import Refusal
from agents.llm import bulk
from agents.wording import Wording

FORM = "application/x-www-form-urlencoded"
MAX_VALUES = 2000
_STRETCH = 2**20
# These need no body, so a button may post its form to them.
TAKE_A_FORM = {
    *("stop", "abort", "stop_all", "continue_run", "retry_run", "regenerate_answer"),
    "check_search_service",
}


class BodyParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        route = request.resolver_match.url_name if request.resolver_match else None
        if route not in TAKE_A_FORM or not _is_form(request):
            return parse_json(request.body, MAX_VALUES)
        fields = request.POST.dict()
        fields.pop("csrfmiddlewaretoken", None)
        # To stop-all, a blank field must not mean everybody.
        return {name: value for name, value in fields.items() if value or route == "stop_all"}


def parse_json(body: bytes, max_values: int) -> dict[str, Any]:
    """Parsing and validating hold Python's lock, so a body of too many values is refused first."""
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")
        if has_more_values(text, max_values):
            message = Wording("The body has more than {limit:,} JSON values.", limit=max_values)
            raise Refusal(413, "too_large", message)
        parsed = bulk.parse_json(text)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        message = Wording("The body is not valid JSON: {cause}.", cause=cause)
        raise Refusal(400, "invalid_json", message) from None
    if not isinstance(parsed, dict):
        raise Refusal(422, "invalid_request", "The body must be a JSON object.")
    return parsed


def _is_form(request: HttpRequest) -> bool:
    """`curl -d` labels JSON as a form, and its `partial` must not be silently lost."""
    if request.content_type == FORM:
        return b"{" not in request.body
    return request.content_type == "multipart/form-data" or not request.body.strip()


def has_more_values(text: str, limit: int) -> bool:
    """Each value follows a comma or an opening bracket that is outside any string."""
    if len(text) <= limit or _count_marks(text) <= limit:  # Nearly every body is spared the copies.
        return False
    # A value has at most four quotes with its key. The last piece holds whatever follows those.
    pieces = text.replace("\\\\", "").replace('\\"', "").split('"', 4 * limit)
    return _count_marks("".join(pieces[::2])) > limit


def _count_marks(text: str) -> int:
    """Counts in stretches, between which another thread can have Python's lock."""
    starts = range(0, len(text), _STRETCH)
    return sum(text.count(mark, start, start + _STRETCH) for start in starts for mark in ",[{")
