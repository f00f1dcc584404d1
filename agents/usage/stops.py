"""Counts a period's stops, and how long they took."""

from collections import Counter
from dataclasses import dataclass

from agents.models import Run, Stop
from agents.models.run import IMPORT_WORKER
from agents.usage.report import Period


@dataclass(frozen=True)
class Stops:
    count: int
    by_reason: dict[str, int]
    by_phase: dict[str, int]
    # A stop's time runs from its request until the run has settled.
    median_ms: float | None
    p95_ms: float | None
    # Runs from which another took over by itself. Their answers went on, so they are no stops.
    resumed: int = 0


def stops_in(period: Period) -> Stops:
    stops = Stop.objects.filter(requested_at__gte=period.start, run__conversation__deleted_at=None)
    stops = stops.exclude(run__worker=IMPORT_WORKER)
    stops = stops.filter(run__user=period.user) if period.user else stops
    resumed = Run.objects.undeleted().filter(is_resumption=True, created_at__gte=period.start)
    resumed = resumed.exclude(worker=IMPORT_WORKER)
    resumed = resumed.filter(user=period.user) if period.user else resumed
    stops = stops.filter(run__resumed_by_id=None)
    rows = list(stops.values_list("reason", "phase", "requested_at", "settled_at"))
    waits = sorted((end - start).total_seconds() for *_, start, end in rows if end)

    def percentile(share: float) -> float | None:
        return round(max(waits[int(share * len(waits))], 0) * 1000, 1) if waits else None

    return Stops(
        len(rows),
        dict(Counter(reason for reason, *_ in rows).most_common()),
        dict(Counter(phase or "unknown" for _, phase, *_ in rows).most_common()),
        percentile(0.5),
        percentile(0.95),
        resumed.count(),
    )
