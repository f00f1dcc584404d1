"""How a server wants a request written. A dialect is data, which each wire's writer applies."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import Any

ChatMessage = dict[str, Any]

# A key of our own on an assistant's tool turn: what its server sent that it may want back.
REPLAY = "replay"
# A replay that is sent to no server. An empty one would mean that its call made no tool calls.
DISOWNED = {"origin": ""}
# Another of our own, on a question or a tool's result: its images, as URLs.
IMAGES = "images"
# Gemini's documented stand-in, for a call that another model made.
FOREIGN_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
GO_ON = (
    "[Your answer was interrupted. Repeat its last sentence or line exactly, "
    "from the start of that, and go on from there. Introduce nothing.]"
)
# Opens what a person has added in the middle of a turn.
NOTE_OPENING = "[A note that came while you were working, from the user "
LET_ME_SEE = "[I will look at the images that my calls made.]"
HERE_THEY_ARE = "[These are the images that your calls made: {names}. Go on with the request.]"
HAVE_RESULTS = "[I have the results of my calls.]"
NINE_CHARACTERS = "[a-zA-Z0-9]{9}"
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
# Options of our own, which each wire words in its way. A prompt without a key is not worth caching.
# A verbatim call is a client's own: see demands.py.
_OWN_OPTIONS = ("effort", "can_reason", "cache_key", "room", "verbatim")
_CHOICES = ("anyOf", "oneOf", "allOf")


@dataclass(frozen=True)
class Dialect:
    limit_parameter: str = "max_tokens"
    asks_for_usage: bool = True
    call_id: str = "[a-zA-Z0-9_-]{1,40}"
    needs_reasoning: bool = False
    needs_signature: bool = False
    nests_effort: bool = False
    needs_no_effort_with_tools: bool = False
    # Whether `tool_choice` may name a tool. If not, that tool is the only one to be offered.
    chooses_by_name: bool = True
    # A word in the names of the models whose prompts it caches only when asked to.
    caches_on_request: str = ""
    extra_body: Mapping[str, object] = field(default_factory=dict)
    # Those above are mostly of chat completions, and these of the other wires.
    caches: bool = True
    asks_for_summary: bool = True
    asks_for_sealed_reasoning: bool = True
    thinks_by_budget: bool = False
    most_tokens: int | None = None


# What a refusal says, and what it shows about a server whose preset did not.
_LESSONS: list[tuple[str, dict[str, Any]]] = [
    ("stream_options", {"asks_for_usage": False}),
    ("max_tokens.*(unsupported|not supported)", {"limit_parameter": "max_completion_tokens"}),
    ("unsupported.*max_tokens", {"limit_parameter": "max_completion_tokens"}),
    ("max_completion_tokens", {"limit_parameter": "max_tokens"}),
    ("call.?id.*length of 9", {"call_id": NINE_CHARACTERS}),
    (
        "missing.*reasoning_content|reasoning_content.*(passed back|missing)",
        {"needs_reasoning": True},
    ),
    ("reasoning_content.*(unsupported|not permitted)", {"needs_reasoning": False}),
    ("missing.*thought_signature", {"needs_signature": True}),
    (r"set reasoning_effort to \Wnone", {"needs_no_effort_with_tools": True}),
    ("cache_control|prompt_cache_key", {"caches": False}),
    (r"reasoning.summar(y|ies)", {"asks_for_summary": False}),
    ("encrypted.content.{0,20}not supported", {"asks_for_sealed_reasoning": False}),
    (
        r"adaptive thinking is not supported|tag \Wadaptive|not support the effort parameter",
        {"thinks_by_budget": True},
    ),
]


def corrected(dialect: Dialect, refusal: str) -> Dialect:
    """The dialect that this refusal asks for, which is the same one if it asks for none."""
    if most := re.search(r"max_tokens: \d+ > ([1-9]\d{0,8})\b", refusal):
        return replace(dialect, most_tokens=int(most[1]))
    lessons = (changes for words, changes in _LESSONS if re.search(words, refusal, re.IGNORECASE))
    return replace(dialect, **next(lessons, {}))


def write_request(
    dialect: Dialect, origin: str, messages: Sequence[ChatMessage], options: Mapping[str, Any]
) -> dict[str, Any]:
    """Writes a chat completion."""
    prompt = with_images_after_results(prepared(dialect, origin, messages, options))
    turns = [_written(dialect, turn) for turn in prompt]
    body = {name: value for name, value in options.items() if name not in _OWN_OPTIONS}
    body |= {"messages": turns, "stream": True, **dialect.extra_body}
    if "tools" in body:
        body["tools"] = [{"type": "function", "function": each} for each in functions_in(options)]
    if (name := chosen_tool(options)) and not dialect.chooses_by_name:
        body["tools"] = [tool for tool in body["tools"] if tool["function"]["name"] == name]
        body["tool_choice"] = "required"
    if "max_tokens" in body:
        body[dialect.limit_parameter] = body.pop("max_tokens")
    if dialect.asks_for_usage:
        body["stream_options"] = {"include_usage": True}
    if dialect.needs_no_effort_with_tools and "tools" in body:
        body["reasoning_effort"] = "none"
    elif effort := options.get("effort"):
        nested = {"reasoning": {"effort": effort}}
        body |= nested if dialect.nests_effort else {"reasoning_effort": effort}
    must_ask = dialect.caches_on_request and dialect.caches_on_request in body["model"]
    return body | CACHE_MARK if must_ask and dialect.caches and "cache_key" in options else body


def prepared(
    dialect: Dialect, origin: str, messages: Sequence[ChatMessage], options: Mapping[str, Any]
) -> Iterator[ChatMessage]:
    """The prompt with call ids that fit, and with only what `origin` itself sent to be replayed."""
    messages = list(_bridged(messages))
    if "tools" not in options:
        if options.get("verbatim"):  # A result that becomes text would lose its images.
            messages = list(with_images_after_results(messages))
        asked_at = _question_at(messages)
        messages = [*_as_text(messages[:asked_at]), *messages[asked_at:]]
    ids: dict[str, str] = {}
    taken: set[str] = set()
    for message in messages:
        if "tool_calls" in message:
            for call in message["tool_calls"]:
                ids[call["id"]] = _fitting_id(dialect, call["id"], taken)
                taken.add(ids[call["id"]])
            calls = [call | {"id": ids[call["id"]]} for call in message["tool_calls"]]
            replay = message.get(REPLAY) or {}
            own = replay if replay.get("origin") == origin else {}
            yield message | {"tool_calls": calls, REPLAY: own}
        elif message["role"] == "tool":
            yield message | {"tool_call_id": ids[message["tool_call_id"]]}
        else:
            yield message


def _bridged(messages: Iterable[ChatMessage]) -> Iterator[ChatMessage]:
    """A client's user may speak right after a result, which some servers allow only the model."""
    before = ""
    for message in messages:
        if (before, message["role"]) == ("tool", "user"):
            yield {"role": "assistant", "content": HAVE_RESULTS}
        yield message
        before = message["role"]


def with_images_after_results(messages: Iterable[ChatMessage]) -> Iterator[ChatMessage]:
    """Many servers take an image only from the user, and let the user follow only the assistant."""
    for role, alike in groupby(messages, lambda message: message["role"]):
        if role != "tool":
            yield from alike
            continue
        images = []
        for result in alike:
            images += result.get(IMAGES, ())
            yield {name: value for name, value in result.items() if name != IMAGES}
        if images:
            names = ", ".join(image.name for image in images)
            yield {"role": "assistant", "content": LET_ME_SEE}
            yield {"role": "user", "content": HERE_THEY_ARE.format(names=names), IMAGES: images}


def functions_in(options: Mapping[str, Any]) -> list[dict[str, Any]]:
    functions = (tool["function"] for tool in options["tools"])
    return [each | {"parameters": _as_one_object(each.get("parameters", {}))} for each in functions]


def chosen_tool(options: Mapping[str, Any]) -> str:
    """The name of the one tool that the model must call, if there is one."""
    choice = options.get("tool_choice")
    return choice["function"]["name"] if isinstance(choice, dict) else ""


def forces_a_call(options: Mapping[str, Any]) -> bool:
    return options.get("tool_choice") == "required" or bool(chosen_tool(options))


def detail_of(image: str) -> dict[str, str]:
    """How closely a client has asked the model to look at an image, if it has."""
    return {"detail": detail} if (detail := getattr(image, "detail", "")) else {}


def _as_one_object(schema: dict[str, Any]) -> dict[str, Any]:
    """OpenAI and Anthropic refuse a whole request if one tool's arguments are a choice of forms.

    Every form's arguments are offered instead, and the tool says if they do not go together.
    """
    lists = (schema[word] for word in _CHOICES if isinstance(schema.get(word), list))
    if not (forms := [form for form in chain(*lists) if isinstance(form, dict)]):
        return {"type": "object", **schema}
    named = schema["$defs"] if isinstance(schema.get("$defs"), dict) else {}
    properties: dict[str, Any] = {}
    meant = (named.get(str(f.get("$ref")).removeprefix("#/$defs/"), f) for f in (*forms, schema))
    for form in {id(each): each for each in meant}.values():  # Many may refer to one large form.
        match form:
            case {"properties": dict(more)}:
                properties |= more
    plain = {word: value for word, value in schema.items() if word not in _CHOICES}
    return plain | {"type": "object", "properties": properties}


def _question_at(messages: Sequence[ChatMessage]) -> int:
    """Where the last turn begins."""
    return max(index for index, message in enumerate(messages) if message["role"] == "user")


def parted(messages: Iterable[ChatMessage]) -> tuple[str, list[ChatMessage]]:
    """The instructions, and all the rest."""
    instructions, turns = [], []
    for message in messages:
        if message["role"] == "system":
            instructions.append(message["content"])
        else:
            turns.append(message)
    return "\n\n".join(instructions), turns


def _written(dialect: Dialect, message: ChatMessage) -> ChatMessage:
    if "tool_calls" in message:
        return _tool_turn(dialect, message)
    if IMAGES in message:
        urls = ({"url": url, **detail_of(url)} for url in message[IMAGES])
        images = [{"type": "image_url", "image_url": url} for url in urls]
        text = [{"type": "text", "text": message["content"]}] if message["content"] else []
        return {"role": "user", "content": text + images}
    if message["role"] == "assistant" and dialect.needs_reasoning:
        return message | {"reasoning_content": " "}
    return message


def _fitting_id(dialect: Dialect, call_id: str, taken: set[str]) -> str:
    """The same for the same history, so that a server's prompt cache still matches."""
    if re.fullmatch(dialect.call_id, call_id) and call_id not in taken:
        return call_id
    return hashlib.sha256(f"{call_id} {len(taken)}".encode()).hexdigest()[:9]


def _tool_turn(dialect: Dialect, message: ChatMessage) -> ChatMessage:
    calls, own = message["tool_calls"], message[REPLAY]
    for call, extra in zip(calls, own.get("extras", []), strict=False):
        call |= {"extra_content": extra} if extra else {}
    if dialect.needs_signature:
        calls[0].setdefault("extra_content", FOREIGN_SIGNATURE)
    turn = {"role": "assistant", "content": message["content"], "tool_calls": calls}
    if dialect.needs_reasoning:
        turn["reasoning_content"] = own.get("reasoning") or " "
    if own.get("details"):
        turn["reasoning_details"] = own["details"]
    return turn


def _as_text(messages: Sequence[ChatMessage]) -> Iterator[ChatMessage]:
    """With no tools on offer, some servers refuse earlier calls, and some templates drop them."""
    said: list[str] = []
    calls: dict[str, dict[str, str]] = {}
    for message in messages:
        if "tool_calls" in message:
            calls = {call["id"]: call["function"] for call in message["tool_calls"]}
            said += filter(None, [message["content"]])
        elif message["role"] == "tool":
            call = calls[message["tool_call_id"]]
            said.append(f"[I used {call['name']} with {call['arguments']}: {message['content']}]")
        else:
            yield message | {"content": "\n\n".join([*said, message["content"]])}
            said = []
