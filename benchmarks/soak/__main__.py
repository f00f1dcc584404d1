"""Runs the soak, a batch for each seed, and prints the totals. It fails on any violation."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from multiprocessing import get_context
from pathlib import Path
from queue import SimpleQueue

from benchmarks.figures import hardware
from benchmarks.soak.batch import Batch
from benchmarks.soak.faults import FAULTS
from benchmarks.soak.report import Counts
from benchmarks.subjects import ROOT


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--seeds", "--seed", type=int, nargs="*", default=[1], help="one for each batch")
    add("--runs", type=int, default=1000, help="the least in each batch")
    add("--minutes", type=float, default=15, help="after which a batch sends no more")
    add("--faults", type=int, default=len(FAULTS), help="in each batch, each kind in turn")
    add("--plain", type=float, default=0.7, help="the share of chats that have no tools")
    add("--jobs", type=int, default=2, help="batches at once, each on its share of the cores")
    add("--results", type=Path, default=ROOT / ".tools/soak", help="for counts and evidence")
    add("--totals", action="store_true", help="run nothing, and add up every batch in --results")
    options = parser.parse_args()
    options.results.mkdir(parents=True, exist_ok=True)
    batches = [
        Batch(
            seed, options.runs, options.faults, options.plain, options.minutes * 60, options.results
        )
        for seed in ([] if options.totals else dict.fromkeys(options.seeds))
    ]
    ended = run_all(batches, options.jobs)
    paths = sorted(options.results.glob("seed-*.json")) if options.totals else ended
    counts = Counts.read(paths)
    print(f"{hardware()}; {', '.join(path.stem for path in paths)}.\n\n{counts.tables()}")
    return int(len(ended) < len(batches) or not paths or counts.violations.total() > 0)


def run_all(batches: list[Batch], jobs: int) -> list[Path]:
    """Returns the counts' files of those that ended. One that breaks does not end the others."""
    cores, shares = sorted(os.sched_getaffinity(0)), SimpleQueue[list[int]]()
    jobs = max(min(jobs, len(batches), len(cores)), 1)
    for job in range(jobs):
        shares.put(cores[job::jobs])

    def run_apart(batch: Batch) -> bool:
        share = shares.get()
        process = get_context("spawn").Process(target=batch.run, args=[share])
        process.start()
        process.join()
        shares.put(share)
        return process.exitcode == 0

    with ThreadPoolExecutor(jobs) as pool:
        return [batch.path for batch in compress(batches, pool.map(run_apart, batches))]


if __name__ == "__main__":
    sys.exit(main())
