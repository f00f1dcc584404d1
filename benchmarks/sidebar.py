"""Times the sidebar of a person with many agents and chats: python -m benchmarks.sidebar.

It fills the database of STOPPROJECT_DATA_DIR or DATABASE_URL, which should be a new one. The times
are the server's own, for reading and rendering, with no network or browser.
"""

import argparse
import json
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from itertools import count

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stopproject.settings")
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.db import connection  # noqa: E402
from django.http import QueryDict  # noqa: E402
from django.test import Client  # noqa: E402
from django.test.utils import CaptureQueriesContext  # noqa: E402

from agents.broadcast import Chat  # noqa: E402
from agents.models import Conversation, Filing  # noqa: E402
from agents.web.sidebar import Sidebar  # noqa: E402
from tests.support.crowd import store_crowd  # noqa: E402

REPEATS = 50


def report(name: str, work: Callable[[], str], *, is_page: bool = False) -> None:
    seconds = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    with CaptureQueriesContext(connection) as queries:
        size = len(work().encode())
    median = statistics.median(seconds) * 1000
    counted = "-" if is_page else len(queries)  # A page also reads on other threads.
    print(f"| {name} | {median:.1f} | {counted} | {size / 1000:.1f} |")


def main(agents: int, chats: int, projects: int) -> None:
    call_command("migrate", verbosity=0)
    owner = User.objects.create(username="crowded")
    latest, *_, oldest = store_crowd(owner, agents, chats, projects)
    Filing.objects.create(user=owner, conversation=oldest, place=Filing.Place.ARCHIVED)
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # As autovacuum soon would.
    browser = Client(headers={"Host": "localhost"})
    browser.force_login(owner)
    query, versions = QueryDict(f"conversation={latest.pk}&agent={latest.agent_id}"), count(1)
    sidebar = Sidebar(owner, query)

    def page(path: str) -> str:
        response = browser.get(path)
        assert response.status_code == 200, response
        return response.text

    def push(chat: Conversation) -> str:
        version, updated_at = next(versions), chat.updated_at.isoformat()
        renamed = Chat(str(chat.pk), version, f"Title {version}", updated_at, owner.pk)
        return json.dumps(sidebar.changes([renamed]))

    print("| | Median (ms) | Queries | kB |\n|---|--:|--:|--:|")
    report("First paint of a chat's page", partial(page, latest.get_absolute_url()), is_page=True)
    report("The whole sidebar", lambda: json.dumps(Sidebar(owner, query).whole()))
    report("A push for a listed chat", partial(push, latest))
    report("A push that reads every list again", partial(push, oldest))
    report("All chats", partial(page, "/chats"), is_page=True)
    report("The directory of agents", partial(page, "/agents"), is_page=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=100)
    parser.add_argument("--chats", type=int, default=5000)
    parser.add_argument("--projects", type=int, default=20)
    main(**vars(parser.parse_args()))
