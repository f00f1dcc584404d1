"""What `/metrics` reports. Under `serve --workers` the processes' figures are added up."""

import os
from dataclasses import dataclass

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

# Set by `serve` for its workers, which then keep their figures in files there.
FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15)

LIVE_RUNS = Gauge("stopproject_live_runs", "Runs that have a worker.", multiprocess_mode="livesum")
ENDED_RUNS = Counter("stopproject_runs", "Runs that have ended.", ["state"])
HAND_OVERS = Counter(
    "stopproject_hand_overs", "Ended runs from which another took over by itself.", ["cause"]
)
TOKENS = Counter("stopproject_tokens", "Tokens of ended model calls, some estimated.", ["kind"])
STOP_SECONDS = Histogram(
    "stopproject_stop_seconds", "From a stop's request until its run settled.", buckets=_SECONDS
)
LOOP_LAG_SECONDS = Histogram(
    "stopproject_event_loop_lag_seconds", "How late the event loop woke a timer.", buckets=_SECONDS
)


def registry() -> CollectorRegistry:
    if FOLDER_VARIABLE not in os.environ:
        return REGISTRY
    of_all_workers = CollectorRegistry()
    multiprocess.MultiProcessCollector(of_all_workers)  # type: ignore[no-untyped-call]
    return of_all_workers


@dataclass(frozen=True)
class RunsWithoutWorker(Collector):
    """No process holds these runs, so they are counted in the database for each request."""

    parked: int
    waiting: int

    def collect(self) -> list[GaugeMetricFamily]:
        about = "Live runs that have no worker, in the whole install."
        gauge = GaugeMetricFamily("stopproject_runs_without_worker", about, labels=["state"])
        gauge.add_metric(["parked"], self.parked)
        gauge.add_metric(["waiting"], self.waiting)
        return [gauge]
