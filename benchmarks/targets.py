"""The targets, held against whichever figures were measured."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.contenders import CHAINLIT, OURS, RELAY
from benchmarks.figures import Columns, shown
from benchmarks.parts.sizes import TENTH, WHOLE


@dataclass(frozen=True)
class Target:
    row: str
    bound: float
    # The bound is then a multiple of that column's figure, or of that row's.
    of_column: str = ""
    of_row: str = ""
    is_least: bool = False


TARGETS = [
    Target("Stop, idle, p50 (ms)", 1, CHAINLIT),
    Target("Stop, idle, p50 (ms)", 2, RELAY),
    Target("Stop, beside 100 streams, p50 (ms)", 5, RELAY),
    Target("Stop, beside 100 streams, p50 (ms)", 0.1, CHAINLIT),
    Target("Stop, beside 100 streams, p99 (ms)", 50),
    Target("Stop, beside 200 streams, p99 (ms)", 100),
    Target("First token, idle, p50 (ms)", 1.5, CHAINLIT),
    Target("100 streams: tokens delivered (%)", 100, is_least=True),
    Target("100 streams: updates a second", 10, is_least=True),
    Target("100 streams: CPU per 1,000 tokens (s)", 3, RELAY),
    Target("100 streams: CPU per 1,000 tokens (s)", 0.25, CHAINLIT),
    Target("200 streams: tokens delivered (%)", 100, is_least=True),
    Target("200 streams: behind the provider, p95 (ms)", 250),
    Target("200 streams: memory per stream (KB)", 300),
    Target("Restart to ready (s)", 3),
    Target("Memory, idle (MB)", 130),
    Target("Memory after 5,000 runs (MB)", 1.03, of_row="Memory after 1,000 runs (MB)"),
    Target('Click to "Stopped" on screen, p50 (ms)', 100),
    Target("Stop of a tree of 20 calls, p95 (ms)", 50),
    Target("Stop-all, 200 streams, slowest (ms)", 300),
]


def misses(columns: Columns) -> Iterator[str]:
    for column in OURS:
        for target in TARGETS:
            yield from _missed(target, column, columns)
    for row in columns.get(WHOLE, ()):
        if "first token" not in row:  # A longer prompt must take longer to send.
            yield from _missed(Target(row, 1.5, TENTH), WHOLE, columns)


def _missed(target: Target, column: str, columns: Columns) -> Iterator[str]:
    base: float | None = 1
    if target.of_column or target.of_row:
        base = columns.get(target.of_column or column, {}).get(target.of_row or target.row)
    figure = columns.get(column, {}).get(target.row)
    if figure is None or base is None:
        return
    bound, other = target.bound * base, target.of_column or target.of_row
    if figure < bound if target.is_least else figure > bound:
        why = f" ({target.bound:g} x {other})" if other else ""
        yield f"{column}: {target.row} is {shown(figure)}, against {shown(bound)}{why}"
