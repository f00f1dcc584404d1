"""Numbered pages of a list, which is never counted."""

from agents.errors import Refusal

MAX_PAGE = 100_000


def rows_of_page(number: int, size: int) -> slice:
    """Selects the page and one more row, whose presence tells that another page follows."""
    if not 1 <= number <= MAX_PAGE:
        raise Refusal(422, "invalid_request", "page must be from 1 to {limit:,}.", limit=MAX_PAGE)
    return slice((number - 1) * size, number * size + 1)
