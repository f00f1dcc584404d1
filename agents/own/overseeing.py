"""Everybody's own agents, as staff find them."""

from dataclasses import dataclass

from django.db.models import Q

from agents.chats.paging import MAX_PAGE, rows_of_page
from agents.models import Agent

PAGE_SIZE = 50
MAX_QUERY_LENGTH = 150


@dataclass(frozen=True)
class Page:
    agents: list[Agent]
    number: int
    has_next: bool


def page_of(number: int, query: str = "") -> Page:
    agents = Agent.objects.of_members().select_related("owner").defer("instructions")
    if words := query.replace("\0", "").strip()[:MAX_QUERY_LENGTH]:
        agents = agents.filter(Q(name__icontains=words) | Q(owner__username__icontains=words))
    on_page = rows_of_page(min(number, MAX_PAGE), PAGE_SIZE)
    found = list(agents.order_by("-created_at", "pk")[on_page])
    return Page(found[:PAGE_SIZE], number, len(found) > PAGE_SIZE)
