"""Measures stopproject, a bare relay and Chainlit on the same work. Fails if a target is missed."""

import argparse
import asyncio
import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks import provider
from benchmarks.contenders import API, CONTENDERS, MOST_STREAMS, PAGE, Contender
from benchmarks.figures import Columns, Figures, hardware, print_table
from benchmarks.parts import click, delivery, footprint, sizes, stopping, wide_stops
from benchmarks.plot import draw_stops
from benchmarks.targets import misses

OURS_ALONE = {
    "growth": (API, footprint.measure_growth),
    "wide": (API, wide_stops.measure),
    "click": (PAGE, click.measure),
}
PARTS = ["stops", "delivery", "start", *OURS_ALONE, "sizes"]
COLUMNS = ["relay", "chainlit", "api", "page"]
DEADLINE_SECONDS = 4800


async def main(parts: list[str], only: list[str], streams: list[int], plot: Path) -> list[str]:
    chosen = [name for name in CONTENDERS if any(word in name.lower() for word in only)]
    loads = sorted(set(streams))
    compared: dict[str, Callable[[Contender, int], Awaitable[Figures]]] = {
        "stops": partial(stopping.measure, loads=loads),
        "delivery": partial(delivery.measure, loads=loads),
        "start": footprint.measure,
    }
    columns: Columns = defaultdict(dict)
    async with asyncio.timeout(DEADLINE_SECONDS):
        port = await provider.listen()
        try:
            for part, name in product([part for part in compared if part in parts], chosen):
                print(f"Measuring {part}: {name}", file=sys.stderr)
                columns[name] |= await compared[part](CONTENDERS[name], port)
            for part in [part for part in OURS_ALONE if part in parts]:
                print(f"Measuring {part}", file=sys.stderr)
                name, measure = OURS_ALONE[part]
                columns[name] |= await measure(port)
        finally:  # A part that fails does not take the others' figures with it.
            print(f"{hardware()}.")
            if columns:
                print_table(columns)
        if "stops" in parts:
            draw_stops({name: columns[name] for name in chosen}, [0, *loads], plot)
        if "sizes" in parts:
            print_table(by_size := await sizes.measure(port))
            columns |= by_size
    return list(misses(columns))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--only", nargs="+", choices=COLUMNS, default=COLUMNS)
    parser.add_argument(
        "--streams",
        nargs="+",
        type=int,
        choices=range(1, MOST_STREAMS + 1),
        default=[50, 100, 200],
        metavar=f"1-{MOST_STREAMS}",
    )
    parser.add_argument("--plot", type=Path, default=Path("stop-latency.png"))
    if missed := asyncio.run(main(**vars(parser.parse_args()))):
        sys.exit("\n- ".join(["\nMissed:", *missed]))
