"""What can honestly be said of a provider after we have hung up on it."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from agents.llm.presets import NOTHING_KNOWN
from agents.models import Provider, Step
from agents.wording import Wording, joined

PHASES = {"mid_stream": Wording("Mid-stream"), "reading_prompt": Wording("While reading a prompt")}
_DURING = {"mid_stream": Wording("mid-stream"), "reading_prompt": Wording("while reading a prompt")}
MAY_GO_ON = Wording("The model's server was hung up on, but may go on working and billing.")
_LOCAL = Wording("The model on this machine was hung up on.")


@dataclass(frozen=True)
class HangUp:
    provider: str
    capacity: Literal["freed", "kept", "unknown"]
    # Never "stopped": no client can see a provider's bill.
    billing: Literal["continues", "unknown"]
    statement: str
    # What people know it by. The provider of the OPENAI_* variables has no name that they chose.
    label: str = ""

    @property
    def goes_on(self) -> bool:
        return self.billing == "continues" or self.capacity == "kept"


def after_hang_up(provider: Provider, phase: str) -> HangUp:
    finding, preset = provider.findings.get(phase), provider.known_preset
    billing: Literal["continues", "unknown"] = "continues" if preset.keeps_billing else "unknown"
    is_unnamed = provider.kind == Provider.Kind.ENVIRONMENT
    label = urlsplit(provider.address).netloc if is_unnamed else provider.name
    if finding and finding.outcome != "unknown":
        statement = Wording(
            "In the server's stop check of {date}, {phase}, its capacity was {finding}.",
            date=f"{provider.stop_checked_at:%Y-%m-%d}",
            phase=_DURING[phase],
            finding=finding,
        )
        return HangUp(provider.name, finding.outcome, billing, statement, label)
    is_known = preset.after_hang_up != NOTHING_KNOWN
    opening = _LOCAL if provider.kind == Provider.Kind.LOCAL else MAY_GO_ON
    statement = joined(" ", [opening, preset.after_hang_up]) if is_known else opening
    return HangUp(provider.name, "unknown", billing, statement, label)


def after_cutting_off(call: Step) -> HangUp | None:
    phase = "mid_stream" if call.completion_tokens else "reading_prompt"
    return after_hang_up(call.provider, phase) if call.provider and call.prompt_tokens else None


def keeps_billing(call: Step) -> bool:
    hang_up = after_cutting_off(call)
    return hang_up is not None and hang_up.goes_on
