"""Puts a client's history as the strictest provider wants it, whichever route it came by."""

from collections.abc import Iterable

from agents.api.parser import has_more_values
from agents.api.v1.content import Content
from agents.api.v1.errors import Invalid, Unsupported
from agents.api.v1.fields import MAX_VALUES, checked_text, is_storable
from agents.errors import Refusal
from agents.gateway.wrappers import as_unasked_output
from agents.llm.dialect import IMAGES, ChatMessage
from agents.llm.events import storable
from agents.llm.images import images_in
from agents.llm.window import TURNS_LEFT_OUT
from agents.runs.history import parse_arguments

MAX_IMAGES = 500
MAX_CALL_ID_LENGTH = 200
NO_OUTPUT = "[No output.]"
ONLY_IMAGES = "[The result is the images that come with it.]"


class History:
    """A `place` says where in the request something is, for an error to name."""

    def __init__(self, earlier: Iterable[ChatMessage] = ()) -> None:
        """`earlier` is a stored thread that the request goes on from."""
        self._system: list[str] = []
        self._turns: list[ChatMessage] = []
        # The texts of the assistant's latest turn, which a client may send as several items.
        self._said: list[str] = []
        self._calls: list[ChatMessage] = []
        # The place of each call that has no result yet, by its id.
        self._unanswered: dict[str, str] = {}
        for message in earlier:
            if message["role"] == "system":
                self._system.append(message["content"])
            else:
                self._turns.append(message)
        for call in self._turns[-1].get("tool_calls", ()) if self._turns else ():
            self._unanswered[call["id"]] = "previous_response_id"

    def add_message(self, role: object, content: Content, place: str) -> None:
        text = content.text if content.text.strip() else ""
        if role not in ("system", "developer", "user", "assistant"):
            raise Unsupported(f"{place}.role")
        if content.images and role != "user":
            raise Unsupported(f"{place}.content", "Only the user and tools can give images.")
        if role == "assistant":
            self._said += [_mended(text)] if text and not _is_only_reasoning(text) else []
        elif role != "user":
            self._system += [checked_text(text, place)] if text else []
        elif text or content.images:
            self._end_reply()
            self._require_results()
            self._add({"role": "user", "content": checked_text(text, place)}, content)

    def add_call(self, call_id: str, name: str, arguments: str, place: str) -> None:
        if not 0 < len(call_id) <= MAX_CALL_ID_LENGTH:
            raise Invalid(place, f"needs an id of 1 to {MAX_CALL_ID_LENGTH} characters")
        if not self._calls:
            self._require_results()
        if checked_text(call_id, place) in self._unanswered:
            raise Invalid(place, "has the id of another call")
        if has_more_values(arguments, MAX_VALUES):
            raise Invalid(place, f"has arguments of more than {MAX_VALUES:,} JSON values")
        self._unanswered[call_id] = place
        function = {"name": name, "arguments": _as_object(_mended(arguments))}
        self._calls.append({"id": call_id, "type": "function", "function": function})

    def add_result(self, call_id: str, content: Content, place: str) -> None:
        if call_id not in self._unanswered:
            raise Invalid(place, "is the result of no call that awaits one")
        self._end_reply()
        del self._unanswered[call_id]
        stand_in = ONLY_IMAGES if content.images else NO_OUTPUT
        text = _mended(content.text) if content.text.strip() else stand_in
        self._add({"role": "tool", "tool_call_id": call_id, "content": text}, content)

    def add_unasked_output(self, tool: str, content: Content, place: str) -> None:
        """A tool may speak without a call, which only Responses has a form for."""
        text = as_unasked_output(tool, _mended(content.text))
        self.add_message("user", content._replace(text=text), place)

    def messages(self, place: str) -> list[ChatMessage]:
        self._end_reply()
        self._require_results()
        if not self._turns or self._turns[-1]["role"] == "assistant":
            message = f"{place} must end with the user's message, or with a tool's result."
            raise Refusal(400, "invalid_request", message)
        if len(images_in(self._turns)) > MAX_IMAGES:
            raise Invalid(place, f"holds more than {MAX_IMAGES} images")
        system = [{"role": "system", "content": "\n\n".join(self._system)}] if self._system else []
        return system + self._turns

    def _add(self, message: ChatMessage, content: Content) -> None:
        self._turns.append(message | {IMAGES: content.images} if content.images else message)

    def _end_reply(self) -> None:
        if self._said and not self._calls:
            self._require_results()
        if self._turns and self._turns[-1]["role"] == "assistant" and (self._said or self._calls):
            self._said.insert(0, self._turns.pop()["content"])
        text, calls = "\n\n".join(self._said), self._calls
        self._said, self._calls = [], []
        if calls:
            self._turns = self._turns or [{"role": "user", "content": TURNS_LEFT_OUT}]
            self._turns.append({"role": "assistant", "content": text or None, "tool_calls": calls})
        elif text and self._turns:
            self._turns.append({"role": "assistant", "content": text})
        elif text:
            self._system.append(f"You opened the conversation with: {text}")

    def _require_results(self) -> None:
        for call_id, place in self._unanswered.items():
            raise Invalid(place, f"has the call {call_id}, whose result must come next")


def _is_only_reasoning(text: str) -> bool:
    """Pydantic AI sends earlier reasoning back as a message of its own. No model is shown that."""
    if not text.startswith("<think>"):
        return False
    _, end, answer = text.partition("</think>")
    return bool(end) and not answer.strip()


def _mended(text: str) -> str:
    """A tool may print any bytes. A refusal of those would end its client's session for good."""
    return text if is_storable(text) else storable(text)


def _as_object(arguments: str) -> str:
    """Providers refuse a history with broken arguments. The call's result tells of the fault."""
    try:
        return arguments if parse_arguments(arguments) else "{}"
    except ValueError:
        return "{}"
