"""Tells where an answer says that it found nothing, in English or Chinese."""

import re
from collections.abc import Callable, Iterator

_DENIAL = re.compile(
    r"""\b(?:I|we)\b[^,]{0,20}(?:n['\u2019]t|not|unable)\b[^,]{0,15}\b(?:find|locate|see|know)\b
    | \bfound\ no | \bno\ (?:\w+\ )?(?:information|mention|reference|results?|details)\b
    | \b(?:nothing|none)\ (?:about|in\ the|of\ the\ (?:documents|files|passages|results))\b
    | (?:n['\u2019]t|not)\ (?:\w+\ ){0,2}(?:mention(?:ed)?|say|specif(?:y|ied))\b
    | (?:n['\u2019]t|not)\ (?:contain|have|include)\ (?:\w+\ ){0,2}(?:information|anything)\b
    | \b(?:documents?|files?|passages?|results?)\ (?:do|does|did)(?:n['\u2019]t|\ not)\b
    | (?:没有?|未能?|无法)(?:找到|查到|提到|提及|相关) | 找不到""",
    re.IGNORECASE | re.VERBOSE,
)
# What tends to follow a denial: what the documents are about instead, and whom to ask.
_ASIDE = re.compile(
    r"""\b(?:documents?|files?|passages?|results?|they)\b.{0,30}\b(?:about|covers?|discuss(?:es)?)\b
    | \bonly\ (?:covers?|discuss(?:es)?)\b
    | \b(?:ask(?:ing)?|check(?:ing)?\ with|consult(?:ing)?|contact(?:ing)?)\b\D*$
    | 咨询 | 联系 | 只涉及""",
    re.IGNORECASE | re.VERBOSE,
)
_CLAUSE_ENDS = re.compile(r"((?<=[.!?;])\s|[\n\u3002\uff01\uff0c\uff1b]|, (?=and|so)|\bbut\b)")
_LONGEST_CLAUSE = 500


def without_denials(text: str, checkpoint: Callable[[], object]) -> str:
    """Drops the clauses that deny and, if there were any, the asides that go with them."""

    def leaving_out(pattern: re.Pattern[str], clauses: list[str]) -> Iterator[str]:
        for clause in clauses:
            checkpoint()
            if not pattern.search(clause[:_LONGEST_CLAUSE]):
                yield clause

    said = list(leaving_out(_DENIAL, _CLAUSE_ENDS.split(text)))
    return text if "".join(said) == text else "".join(leaving_out(_ASIDE, said))
