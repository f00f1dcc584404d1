"""How much of a prompt a model has read, for a server that says so, as llama.cpp does."""

from typing import Any

# A prompt that is read sooner than this is not worth a progress bar.
SLOW_MILLISECONDS = 2000
# Each change is stored, so a call makes about twenty at most.
STEP_PERCENT = 5


def percent_read_in(progress: Any) -> int | None:
    """Returns None unless this `prompt_progress` is of a slow reading."""
    match progress:
        case {"total": int(total), "processed": int(done), "time_ms": int() | float() as taken}:
            if taken >= SLOW_MILLISECONDS and 0 <= done <= total and total:
                return 100 * done // total // STEP_PERCENT * STEP_PERCENT
    return None
