"""Picks the terms of a query that say what it is about."""

import re
import unicodedata

from agents.documents.terms import MAX_QUERY_TERMS, query_terms

# It holds every word that PostgreSQL leaves out of its index, so that both databases agree.
_ENGLISH = """
    a about above after again against all also am an and any anybody anyone anything are aren as at
    be because been before being below between both but by can cannot could couldn d did didn do
    does doesn doing don down during each else ever few for from further get gets got had has have
    having he her here hers herself him himself his how i if in into is isn it its itself just know
    ll m many me might more most much must my myself near need no nor not now of off on once only
    or other our ours ourselves out over own please re s same say says shall she should shouldn so
    some somebody someone something such t tell than that the their theirs them themselves then
    there these they this those through to too under until up ve very want was wasn we were what
    when where whether which while who whom whose why will with would wouldn you your yours
    yourself yourselves
"""
# Single characters are here only if they seldom begin or end a longer word.
_CHINESE = """
    为什么 什么时候 怎么样 怎么办 是不是 有没有 能不能 多长时间 告诉我 什么 怎么 怎样 如何 多少 多久
    哪里 哪儿 哪些 哪个 是否 可以 需要 应该 请问 一下 一个 我们 你们 他们 这个 那个 这些 那些 没有
    关于 以及 或者 如果 的 了 吗 呢 吧 啊 是 有 在 和 与 我 你 他 她 它 几 哪 谁 这 那 把 被
"""
STOP_WORDS = frozenset(_ENGLISH.split())
_CHINESE_STOP_WORDS = re.compile("|".join(_CHINESE.split()))
# A word with a digit in it, or with a capital where no sentence begins.
_NAME_OR_CODE = re.compile(r"[A-Za-z]*\d[A-Za-z\d]+|(?<=[\w,] )[A-Z]\w+")


def keywords_of(query: str) -> list[str]:
    words = _CHINESE_STOP_WORDS.sub(" ", query.replace("_", " ")).split()
    terms = (term for word in words for term in query_terms(word) if term not in STOP_WORDS)
    return list(dict.fromkeys(terms))[:MAX_QUERY_TERMS]


def weighed_keywords(query: str) -> dict[str, float]:
    """Says how many ordinary words each is worth: a name or a code is worth two."""
    stressed = query_terms(" ".join(_NAME_OR_CODE.findall(unicodedata.normalize("NFKC", query))))
    return {term: 2 if term in stressed else _worth(term) for term in keywords_of(query)}


def _worth(term: str) -> float:
    """A single letter or character says little by itself."""
    return 0.5 if len(term) == 1 and not term.isdigit() else 1


def is_pair(term: str) -> bool:
    """Tells whether it is two neighbouring characters of a script that has no spaces."""
    return len(term) == 2 and unicodedata.east_asian_width(term[0]) == "W"
