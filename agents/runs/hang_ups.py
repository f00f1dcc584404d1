"""What can honestly be said of a provider after we have hung up on it."""

from dataclasses import dataclass
from typing import Literal

from agents.models import Provider, Step

PHASES = {"mid_stream": "Mid-stream", "reading_prompt": "While reading a prompt"}


@dataclass(frozen=True)
class HangUp:
    provider: str
    capacity: Literal["freed", "kept", "unknown"]
    # Never "stopped": no client can see a provider's bill.
    billing: Literal["continues", "unknown"]
    statement: str


def after_hang_up(provider: Provider, phase: str) -> HangUp:
    finding, preset = provider.findings.get(phase), provider.known_preset
    billing: Literal["continues", "unknown"] = "continues" if preset.keeps_billing else "unknown"
    if finding and finding.outcome != "unknown":
        when = f"In its stop check of {provider.stop_checked_at:%Y-%m-%d}"
        statement = f"{when}, {PHASES[phase].lower()}, its capacity was {finding}."
        return HangUp(provider.name, finding.outcome, billing, statement)
    statement = f"Whether it stopped working, and billing, is unknown. {preset.after_hang_up}"
    return HangUp(provider.name, "unknown", billing, statement)


def after_cutting_off(call: Step) -> HangUp | None:
    phase = "mid_stream" if call.completion_tokens else "reading_prompt"
    return after_hang_up(call.provider, phase) if call.provider and call.prompt_tokens else None


def keeps_billing(call: Step) -> bool:
    hang_up = after_cutting_off(call)
    return hang_up is not None and (hang_up.billing == "continues" or hang_up.capacity == "kept")
