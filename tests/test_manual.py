"""Slips in the docs that a Markdown renderer hides."""

import re

import pytest

from tests.support.services import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TABLE = re.compile(r"(?:^\|.*\n)+", re.M)
CELL_BORDER = re.compile(r"(?<!\\)\|")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_row_of_a_table_is_as_wide_as_its_heading(page):
    """A renderer drops the cells that are left over, without a word."""
    tables = [table.splitlines() for table in TABLE.findall(page.read_text())]
    misfits = [
        row
        for heading, *rows in tables
        for row in rows
        if len(CELL_BORDER.findall(row)) != len(CELL_BORDER.findall(heading))
    ]

    assert misfits == []
