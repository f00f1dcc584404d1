"""Each heavy thing prepares, yields, and is then done while the bystander is timed.

Each checks its outcome, so that a mistaken request cannot pass for a cheap one. They run in order.
"""

import base64
import io
import json
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from PIL import Image

from benchmarks.heavy.person import Person

Thing = Callable[[Person], Iterator[None]]

THINGS: dict[str, Thing] = {}
# A quick thing is done so often that several stops fall on it.
REPEATS = 10
PNG = b"\x89PNG\r\n\x1a\n"
# Noise cannot be compressed, so a square of this many pixels a side is just under 10 MiB.
NOISE_SIDE = 1860


def heavy(name: str) -> Callable[[Thing], Thing]:
    return lambda thing: THINGS.setdefault(name, thing)


def expect(status: int, response: Any) -> None:
    assert response.status_code == status, (response.status_code, response.text[:300])


@heavy("Does nothing, for comparison")
def do_nothing(person: Person) -> Iterator[None]:
    yield
    time.sleep(10)


@heavy("Posts 3 MB of unknown keys, not signed in")
def post_unknown_keys(person: Person) -> Iterator[None]:
    body = json.dumps({f"k{number}": 0 for number in range(230_000)})
    yield
    for _ in range(REPEATS * 3):
        expect(413, person.visitor.post("/api/join", content=body))


@heavy("Posts a million attachments")
def post_attachments(person: Person) -> Iterator[None]:
    path = f"/api/conversations/{person.api.new_conversation()}/messages"
    body = json.dumps({"text": "Hi", "attachments": [0] * 10**6})
    yield
    for _ in range(REPEATS * 3):
        expect(413, person.api.post(path, content=body))


@heavy("Sends 200,000 emoji, by page and by API")
def send_longest(person: Person) -> Iterator[None]:
    chats, text = [person.api.new_conversation() for _ in range(4)], "🙂" * 200_000
    yield
    for chat in chats[:2]:
        person.finish(chat, text)
    for chat in chats[2:]:
        assert person.site.post(f"/chats/{chat}/send", data={"text": text}).is_success


@heavy("Sends 10,000 messages to /v1")
def complete_longest(person: Person) -> Iterator[None]:
    messages = [{"role": role, "content": "word " * 60} for role in ["assistant", "user"] * 5000]
    body = json.dumps({"model": "assistant", "messages": messages})
    yield
    for _ in range(2):
        expect(200, person.api.post("/v1/chat/completions", content=body))


@heavy("Sends 30 MB of images to /v1, twice")
def respond_to_images(person: Person) -> Iterator[None]:
    files = (base64.b64encode(PNG + os.urandom(2_250_000)).decode() for _ in range(10))
    images = [{"type": "input_image", "image_url": f"data:image/png;base64,{f}"} for f in files]
    body = json.dumps({"model": "assistant", "input": [{"role": "user", "content": images}]})
    yield
    for _ in range(2):
        expect(200, person.api.post("/v1/responses", content=body))


@heavy("Uploads ten 10 MiB images, and sends twice")
def send_images(person: Person) -> Iterator[None]:
    noise, size = io.BytesIO(), (NOISE_SIDE, NOISE_SIDE)
    Image.frombytes("RGB", size, os.urandom(3 * NOISE_SIDE**2)).save(noise, "PNG")
    chat, file = person.api.new_conversation(), ("a.png", noise.getvalue())
    yield
    sent = [
        person.api.ok("POST", "/api/attachments/upload", files={"file": file}) for _ in range(10)
    ]
    person.finish(chat, "Look", attachments=[each["id"] for each in sent])
    person.finish(chat, "Look again")


@heavy("Attaches a CSV of 20,000,000 characters, and has it searched")
def search_long_file(person: Person) -> Iterator[None]:
    rows = "".join(f"{number:09},otter,river\n" for number in range(910_000))
    chat, file = person.api.new_conversation(), ("a.csv", f"{rows}0,kestrel,cliff".encode())
    yield
    sent = person.api.ok("POST", "/api/attachments/upload", files={"file": file})
    run = person.finish(chat, "Find", attachments=[sent["id"]])
    assert "0,kestrel,cliff" in run["steps"][1]["result"]


@heavy("Steers four times in 1,000 turns of 30 tool calls")
def steer(person: Person) -> Iterator[None]:
    yield
    for _ in range(4):
        run = person.api.say(person.seeded["tools"], "Ramble", whenBusy="interrupt")
    person.api.received(run, "Well")
    person.api.stop(run)


@heavy("Reads that chat whole by API")
def read_whole(person: Person) -> Iterator[None]:
    yield
    assert len(person.api.messages(person.seeded["tools"])) > 32_000


@heavy("Exports that chat")
def export(person: Person) -> Iterator[None]:
    yield
    expect(200, person.api.get(f"/api/conversations/{person.seeded['tools']}/export"))


@heavy("Opens that chat in the admin, and searches there")
def use_admin(person: Person) -> Iterator[None]:
    chats = "/admin/agents/conversation/"
    yield
    for path in (f"{person.seeded['tools']}/change/", f"{person.seeded['tools']}/delete/", "?q=w7"):
        expect(200, person.site.get(chats + path))


@heavy("Opens a chat with five 2,000-row tables")
def open_tables(person: Person) -> Iterator[None]:
    yield
    for _ in range(REPEATS):
        expect(200, person.site.get(f"/chats/{person.seeded['tables']}"))


@heavy("Searches their chats 32 times at once")
def search_chats(person: Person) -> Iterator[None]:
    yield
    with ThreadPoolExecutor(32) as threads:
        for response in threads.map(person.api.get, ["/api/conversations?q=next"] * 32):
            assert response.json()["conversations"]


@heavy("Has 100,000 calls' usage reported")
def report_usage(person: Person) -> Iterator[None]:
    yield
    for path in ("/api/usage", "/api/usage.csv", "/usage"):
        expect(200, person.site.get(path, params={"scope": "all"}))


@heavy("Deletes a chat of 2,000 turns")
def delete_chat(person: Person) -> Iterator[None]:
    yield
    expect(204, person.api.delete(f"/api/conversations/{person.seeded['doomed']}"))
    person.until(lambda: not person.is_stored(person.seeded["doomed"]))


@heavy("Imports a chat of 10,000 turns")
def import_chat(person: Person) -> Iterator[None]:
    mapping = {
        str(number): {
            "parent": str(number - 1) if number else None,
            "message": {"author": {"role": role}, "content": {"parts": ["Some words."]}},
        }
        for number, role in enumerate(["user", "assistant"] * 10_000)
    }
    body = json.dumps([{"id": "long", "mapping": mapping, "current_node": "19999"}])
    yield
    assert person.api.ok("POST", "/api/import/upload", content=body)["imported"] == 1


@heavy("Uploads a 50 MiB file")
def upload_largest(person: Person) -> Iterator[None]:
    file = ("a.png", PNG + bytes(50 * 2**20 - len(PNG)))
    yield
    for _ in range(2):  # It arrives whole, and only then is found too large for an image.
        expect(413, person.api.post("/api/attachments/upload", files={"file": file}))


@heavy("Has a document of 5,000,000 characters indexed")
def index_document(person: Person) -> Iterator[None]:
    text = "".join(
        f"The otter w{number % 5000} swims down the river. " for number in range(140_000)
    )
    path = "/api/agents/assistant/documents"
    yield
    person.api.ok("POST", f"{path}/upload", files={"file": ("a.txt", text[:5_000_000].encode())})
    person.until(lambda: _document(person)["state"] in {"ready", "failed"})
    assert _document(person)["embeddedCount"], _document(person)["problem"]


@heavy("Has a model make 32 searches of it")
def search_knowledge(person: Person) -> Iterator[None]:
    chat = person.api.new_conversation()
    yield
    assert any("otter" in step["result"] for step in person.finish(chat, "Search")["steps"])


@heavy("Deletes that document")
def delete_document(person: Person) -> Iterator[None]:
    path = f"/api/documents/{_document(person)['id']}"
    yield
    expect(204, person.api.delete(path))


@heavy("Leaves up to 500 runs awaiting approval")
def leave_runs_waiting(person: Person) -> Iterator[None]:
    yield
    for _ in range(500):
        path = f"/api/conversations/{person.api.new_conversation()}/messages"
        if (response := person.api.post(path, json={"text": "Wait"})).is_error:
            assert response.is_client_error, response.text
            break


def _document(person: Person) -> Any:
    return person.api.ok("GET", "/api/agents/assistant/documents")["documents"][0]
