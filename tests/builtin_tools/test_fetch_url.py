"""Against loopback servers of the test's own: `witness` is allowed, and `scripted` is not."""

import asyncio
import gzip
import io
from pathlib import Path

import psutil
import pypdf
import pytest

from agents.builtin_tools.fetch_url import fetch_url
from agents.tools import Source, ToolError
from tests.support.pdfs import make_pdf
from tests.support.waiting import eventually

SAMPLES = Path(__file__).parent.parent / "documents" / "samples"


@pytest.fixture
def fetch(witness, settings):
    settings.FETCH_ALLOW = {("127.0.0.1", witness.port), ("localhost", witness.port)}

    async def fetch(script, url=witness.url):
        witness.answer_with(script)
        return await asyncio.wait_for(fetch_url.invoke({"url": url}, None), 30)

    return fetch


def redirect(location):
    return lambda call: call.write(
        f"HTTP/1.1 302 X\r\nLocation: {location}\r\nContent-Length: 0\r\n\r\n".encode()
    )


async def test_a_page_becomes_its_readable_text(fetch, witness):
    page = "<script>x()</script><nav>Menu</nav><h1>Café</h1><p>Open <b>late</b>.</p>".encode(
        "cp1252"
    )

    def script(call):
        if call.path == "/old":
            return redirect("/new")(call)
        call.reply(200, page, "text/html; charset=windows-1252")

    result = await fetch(script, f"http://localhost:{witness.port}/old")

    assert result.text.startswith("[Note: Its navigation menus were left out.]\n")
    assert result.text.endswith("]\n# Café\n\nOpen **late**.")
    assert result.sources == [Source("localhost/new", f"http://localhost:{witness.port}/new")]
    assert witness.calls[-1].headers["Host"] == f"localhost:{witness.port}"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
@pytest.mark.parametrize("is_redirected", [False, True])
async def test_a_private_address_is_never_connected_to(
    fetch, witness, scripted, host, is_redirected
):
    private = f"http://{host}:{scripted.port}/"

    with pytest.raises(ToolError, match="private address"):
        await fetch(redirect(private), witness.url if is_redirected else private)

    assert scripted.connections == []


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (redirect("/again"), "more than 5 times"),
        (redirect("file:///etc/hosts"), "must start with http"),
        (lambda call: call.reply(404, b"Gone"), "HTTP 404"),
        (lambda call: call.reply(200, b"x", "image/png"), "image/png"),
        (lambda call: call.reply(200, b"x", "application/pdf"), "damaged"),
        (lambda call: call.drop(), "request failed"),
    ],
)
async def test_what_cannot_be_read_says_why(fetch, script, words):
    with pytest.raises(ToolError, match=words):
        await fetch(script)


async def test_a_body_is_bounded_after_decompression(fetch, witness):
    packed = gzip.compress("é".encode() * 20_000_000)
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Encoding: gzip\r\n\r\n"

    result = await fetch(lambda call: call.write(head + packed))  # And the body never ends.

    note, text = result.text.split("\n")
    assert note == "[Note: The page was cut: only its first 5 MiB were fetched.]"
    assert text == "é" * (5 * 2**19)
    await asyncio.to_thread(witness.calls[0].wait_for_hang_up)


def test_stop_hangs_up_on_the_page(start_server, alice, chat, provider, witness, equip):
    equip("assistant", "fetch_url")
    api = alice.api_at(start_server(STOPPROJECT_FETCH_ALLOW=f" x:1, 127.0.0.1:{witness.port}"))
    run = api.say(chat)
    provider.next_call().use(("fetch_url", {"url": witness.url}))
    page = witness.next_call()

    api.stop(run)

    page.wait_for_hang_up()


@pytest.mark.parametrize(
    ("path", "kind", "body", "text"),
    [
        ("/a", "application/octet-stream", make_pdf("On paper"), "[Page 1]\nOn paper"),
        ("/a.ipynb", "application/octet-stream", b'{"cells": [{"source": "x"}]}', "[Cell 1]\nx"),
        ("/a", "application/zip", (SAMPLES / "stock.xlsx").read_bytes(), "| Tea | 417 |"),
        ("/a.html", "text/plain; charset=nonsense", b"<b>Source</b>", "<b>Source</b>"),
        ("/a", "text/csv; charset=ISO-8859-1", b"Tea,\xa34,5 \x80", "Tea,£4,5 €"),
    ],
    ids=["pdf", "notebook", "workbook", "source", "csv"],
)
async def test_a_file_finds_its_reader(fetch, witness, path, kind, body, text):
    url = f"http://127.0.0.1:{witness.port}{path}"

    result = await fetch(lambda call: call.reply(200, body, kind), url)

    assert text in result.text


async def test_a_pdf_that_is_too_large_to_fetch_whole_is_refused(fetch):
    body = make_pdf("x") + bytes(5 * 2**20)

    with pytest.raises(ToolError, match="over the limit of 5 MiB"):
        await fetch(lambda call: call.reply(200, body, "application/pdf"))


def test_the_model_gets_the_notes_of_a_page_that_is_cut(
    start_server, alice, chat, provider, witness, equip
):
    equip("assistant", "fetch_url")
    witness.answer_with(lambda call: call.reply(200, b"word " * 9000 + b"<img src=a>", "text/html"))
    api = alice.api_at(start_server(STOPPROJECT_FETCH_ALLOW=f"127.0.0.1:{witness.port}"))
    api.say(chat)

    provider.next_call().use(("fetch_url", {"url": witness.url}))

    result = provider.next_call().body["messages"][-1]["content"]
    assert result.startswith("[Note: Only the labels of its pictures")
    assert "[Truncated: " in result


def test_stop_kills_the_reader_of_a_page(start_server, alice, chat, provider, witness, equip):
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(make_pdf("word " * 6000)))
    for _ in range(1000):
        writer.add_page(writer.pages[0])
    writer.write(slow := io.BytesIO())
    equip("assistant", "fetch_url")
    witness.answer_with(lambda call: call.reply(200, slow.getvalue(), "application/pdf"))
    server = start_server(STOPPROJECT_FETCH_ALLOW=f"127.0.0.1:{witness.port}")
    api, worker = alice.api_at(server), psutil.Process(server.process.pid)
    run = api.say(chat)
    provider.next_call().use(("fetch_url", {"url": witness.url}))
    [reader] = eventually(
        lambda: [child for child in worker.children(recursive=True) if child.ppid() != worker.pid]
    )

    api.stop(run)

    eventually(lambda: not reader.is_running(), patience=5)
