from dataclasses import dataclass
from enum import StrEnum


class Phase(StrEnum):
    OFF = "off"
    DOWNLOADING = "downloading"
    CONVERTING = "converting"
    LOADING = "loading"
    READY = "ready"
    PAUSED = "paused"
    FAILED = "failed"


@dataclass(frozen=True)
class Status:
    phase: Phase = Phase.OFF
    model: str = ""
    done: int = 0
    total: int = 0
    # Why it is the fallback model.
    note: str = ""
    error: str = ""
    can_call_tools: bool = True

    @property
    def is_busy(self) -> bool:
        return self.phase in {Phase.DOWNLOADING, Phase.CONVERTING, Phase.LOADING}
