"""A server and a way to use it: one column of the table."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import partial

from benchmarks import subjects
from benchmarks.clients.api import ApiChat
from benchmarks.clients.chainlit import ChainlitChat
from benchmarks.clients.chat import Chat
from benchmarks.clients.page import PageChat
from benchmarks.subjects import Subject

RELAY, CHAINLIT, API, PAGE = "Bare relay", "Chainlit", "stopproject, API", "stopproject, page"
OURS = (API, PAGE)
MOST_STREAMS = 500


@dataclass(frozen=True)
class Contender:
    serve: Callable[[int], AbstractAsyncContextManager[Subject]]
    chat: Callable[[Subject], Chat]


CONTENDERS = {
    RELAY: Contender(subjects.relay, ApiChat),
    CHAINLIT: Contender(subjects.chainlit, ChainlitChat),
    API: Contender(subjects.stopproject, ApiChat),
    PAGE: Contender(partial(subjects.stopproject, people=MOST_STREAMS + 1), PageChat),
}
