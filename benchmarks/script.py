"""What the scripted model writes: Markdown in which each token holds its own number."""

import re

NUMBERED = re.compile(r"w(\d+)")

_SENTENCE = "{} {} {} {} {}, {} {} {} {} {} {} {}. "
_MARKED_SENTENCE = "{} {} **{} {}** {} {} `{}` {} {} ({} {}) {}. "
_ITEM = "- **{} {}:** {} {} {} {} {} {}, {} {} {} {}\n"
_FUNCTION = 'def {}({}, {}):\n    {} = {}.{}({}, "{}")\n    return {} + {}[{}]  # {}\n\n'
_ANSWER = (
    f"{_SENTENCE}{_MARKED_SENTENCE}{_SENTENCE * 3}\n\n"
    "## {} {} {}\n\n"
    f"{_ITEM * 5}\n"
    f"{_SENTENCE * 2}\n\n"
    f"```python\n{_FUNCTION * 4}```\n\n"
    f"{_MARKED_SENTENCE}{_SENTENCE * 2}\n\n"
)

_PROSE: list[str] = re.findall(r"[^{]*\{\}(?:[^{]*$)?", _ANSWER)
_CODE: list[str] = re.findall(r"[^{]*\{\}(?:[^{]*$)?", _FUNCTION)


def token(number: int, *, is_code: bool = False) -> str:
    """Paragraphs, lists and short code blocks, or else one code block that never ends."""
    pieces = _CODE if is_code else _PROSE
    opening = "```python\n" if is_code and not number else ""
    return opening + pieces[number % len(pieces)].format(f"w{number}")


def text(tokens: int, *, is_code: bool = False) -> str:
    return "".join(token(number, is_code=is_code) for number in range(tokens))
