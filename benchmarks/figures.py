import os
import platform
import statistics

Figures = dict[str, float]
Columns = dict[str, Figures]


def percentile_ms(seconds: list[float], percent: int) -> float:
    return statistics.quantiles(seconds, n=100, method="inclusive")[percent - 1] * 1000


def unmet(targets: dict[str, bool]) -> list[str]:
    return [target for target, is_met in targets.items() if not is_met]


def hardware() -> str:
    return f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"


def print_table(columns: Columns) -> None:
    print(f"\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in dict.fromkeys(name for figures in columns.values() for name in figures):
        cells = (shown(figures[name]) if name in figures else "-" for figures in columns.values())
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def shown(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
