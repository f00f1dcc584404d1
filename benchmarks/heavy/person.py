"""The heavy person's clients, and a scripted provider that only their agent uses."""

import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import closing
from typing import Any

import httpx

from tests.support.client import Api, Site
from tests.support.provider import ScriptedProvider

PATIENCE_SECONDS = 120
DIMENSIONS = 384


class Person:
    def __init__(self, url: str, seeded: dict[str, str]) -> None:
        self.seeded = seeded
        self.api, self.visitor = Api(url, seeded["token"]), Site(url)
        csrf = "a" * 32
        cookies = {"sessionid": seeded["session"], "csrftoken": csrf}
        self.site = Site(url, cookies=cookies, headers={"X-CSRFToken": csrf})
        for client in (self.api, self.visitor, self.site):
            client.timeout = httpx.Timeout(PATIENCE_SECONDS)
        self.provider = ScriptedProvider()
        self.provider.answer_with(self._answer)
        settings = {"baseUrl": self.provider.url, "model": "scripted", "embeddingModel": "scripted"}
        settings |= {"name": "Heavy", "canSeeImages": True, "contextTokens": 1_000_000}
        provider = self.api.ok("POST", "/api/providers", json=settings)["id"]
        tools = {"tools": ["search_knowledge", "wait"], "approvals": ["wait"]}
        self.api.ok("PATCH", "/api/agents/assistant", json={"provider": provider, **tools})

    def until(self, is_so: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_so():
            assert time.monotonic() < deadline, "the heavy thing never ended"
            time.sleep(0.2)

    def is_stored(self, chat: str) -> bool:
        """Only the database can tell whether the rows of a deleted chat have gone."""
        with closing(sqlite3.connect(f"file:{self.seeded['database']}?mode=ro", uri=True)) as db:
            query = "SELECT 1 FROM agents_conversation WHERE id = ?"
            return bool(db.execute(query, [chat.replace("-", "")]).fetchone())

    def finish(self, chat: str, text: str, **fields: object) -> dict[str, Any]:
        run: dict[str, Any] = self.api.ended(self.api.say(chat, text, **fields))
        assert run["state"] == "done", run["error"]
        return run

    def _answer(self, call: Any) -> None:
        """The last question's last word says what the model does."""
        if call.path.endswith("/embeddings"):
            vectors = map(_vector, call.body["input"])
            call.reply(200, {"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)]})
        elif (asked := str(call.body["messages"][-1]["content"])).endswith("Search"):
            call.use(*[("search_knowledge", {"query": f"w{n} otter river"}) for n in range(32)])
        elif asked.endswith("Find"):
            call.use(("search_files", {"query": "kestrel river"}))
        elif asked.endswith("Wait"):
            call.use(("wait", {"seconds": 1}))
        elif asked.endswith("Ramble"):
            call.say("Well")
        else:
            call.say("Done").finish()
        call.body = {}  # The provider keeps every call, and some are of 100 MB.


def _vector(text: str) -> list[int]:
    seed = zlib.crc32(text.encode())
    return [(seed >> (place % 29)) & 7 for place in range(DIMENSIONS)]
