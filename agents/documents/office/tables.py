"""Writes Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence


def table_lines(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for number, row in enumerate(rows):
        cells = (cell.replace("|", "\\|") for cell in row)
        yield "<br>".join(f"| {' | '.join(cells)} |".splitlines())
        if not number:
            yield "|" + " --- |" * len(row)
