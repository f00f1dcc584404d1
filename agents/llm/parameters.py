"""The parameters of one call, less those that its model refuses."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from agents.llm.refusals import ProviderFailure
from agents.llm.wires import WireFormat
from agents.wording import Wording, joined

# How a refusal names each on any wire. A token limit is never dropped, since it bounds the bill.
_NAMES = {
    "temperature": "temperature",
    "top_p": r"top_?p\b",
    "stop": r"""stop_?sequences|['"`]stop\\?['"`]|(parameter|argument|supplied)s?\W+stop\b""",
    "seed": r"\b(random_)?seed\b",
    "presence_penalty": "presence_?penalty",
    "frequency_penalty": "frequency_?penalty",
    "verbosity": "verbosity",
    "parallel_tool_calls": "parallel_tool",
    "effort": r"""effort|thinking|output_config|['"`]reasoning\\?['"`]""",
}
# Only these words are taken to hold for good. Any error may name a parameter in passing.
_OF_THE_MODEL = re.compile(
    r"unsupported|(not|n't|only|no longer) (\w+ )?(support|permit|allow|accept|enabled|available)"
    "|unrecogni[sz]ed|unknown (param|field|name|arg)|unexpected (keyword|field)|deprecated"
    "|one of|supported (value|level)|invalid value|extra.forbidden|mandatory|cannot be disabled",
    re.IGNORECASE,
)
# What is wrong is this value, or its company, so other calls may still send the parameter.
_OF_THIS_CALL = re.compile(
    r"\brange|between \d|(less|greater) than|at (most|least)|m(ax|in)imum|\bboth\b|too (long|many)"
    r"|when \W?thinking|but found|must be [<>]|whitespace|tool_choice",
    re.IGNORECASE,
)
_OF_THE_LEVEL = re.compile("one of|supported (value|level)|(invalid|unsupported) value", re.I)
_NEAREST_EFFORT = {"none": "minimal", "minimal": "low", "max": "xhigh", "xhigh": "high"}


class Parameters:
    """A refusal is a parameter's name, or for one level of effort such as `effort=max`."""

    def __init__(self, asked: Mapping[str, Any], refused: Iterable[str]) -> None:
        self._asked, self._refused = asked, set(refused)
        if asked.get("parallel_tool_calls") is False:  # A client relies on that, or must be told.
            self._refused.discard("parallel_tool_calls")
        # The refusals of this call that will hold for the model's other calls too.
        self.newly_refused: set[str] = set()

    def on(self, wire: WireFormat) -> dict[str, Any]:
        options = {name: v for name, v in self._asked.items() if name not in self._refused}
        effort = options.pop("effort", None)
        while effort and f"effort={effort}" in self._refused:
            effort = _NEAREST_EFFORT.get(effort)
        options |= {"effort": effort} if effort else {}
        lacking = wire.lacks(options)
        return {name: value for name, value in options.items() if name not in lacking}

    def drop_after(self, failure: ProviderFailure, wire: WireFormat) -> bool:
        """Drops the one that the failure names first, since it may go on to quote the request."""
        sent, said = self.on(wire), failure.body
        found = ((re.search(words, said, re.I), name) for name, words in _NAMES.items())
        named = [(at.start(), name) for at, name in found if at and name in sent]
        if failure.code != "provider_error" or not named:
            return False
        name = min(named)[1]
        if name == "effort" and _is_about_level(sent[name], said):
            name = f"effort={sent[name]}"
        self._refused.add(name)
        if _OF_THE_MODEL.search(said) and not _OF_THIS_CALL.search(said):
            self.newly_refused.add(name)
        return True

    def note(self, wire: WireFormat) -> str:
        sent, model = self.on(wire), self._asked["model"]
        unsent = [name for name in _NAMES if name in self._asked and name not in sent]
        never_sent = self._refused | wire.lacks({**self._asked, "effort": "none"})
        for_effort = [name for name in unsent if name not in {*never_sent, "effort"}]
        names = ", ".join(name for name in unsent if name not in for_effort)
        dropped = Wording("Sent without {names}, which {model} refuses.", names=names, model=model)
        while_reasoning = Wording(
            "Sent without {names}, which {model} does not take while it reasons.",
            names=", ".join(for_effort),
            model=model,
        )
        asked, used = self._asked.get("effort"), sent.get("effort")
        nearest = Wording(
            "{model} refuses the effort {asked}, so {used} was used.",
            model=model,
            asked=asked,
            used=used,
        )
        notes = [dropped if names else "", while_reasoning if for_effort else ""]
        return joined(" ", [*notes, nearest if used and used != asked else ""])


def _is_about_level(effort: str, said: str) -> bool:
    """Some models always think, and refuse only to have that switched off."""
    is_quoted = re.search(rf"""['"`]{re.escape(effort)}\b""", said)
    return bool(is_quoted or "disabled" in said or _OF_THE_LEVEL.search(said))
