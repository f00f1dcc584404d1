"""Imports a heavy user's ChatGPT export in each way, while somebody else stops their runs."""

import argparse
import asyncio
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import anyio
import psutil
from playwright.async_api import async_playwright

from benchmarks import load, provider, subjects
from benchmarks.chatgpt_export import TURNS_EACH, make_export
from benchmarks.clients.api import ApiChat
from benchmarks.figures import Columns, Figures, hardware, print_table
from benchmarks.parts.bystander import Bystander
from benchmarks.subjects import MANAGE, Subject

BROWSERS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
# These are known by a word in their command lines.
PROCESSES = {"Import's process": ("agents.child", "importchats"), "Browser": ("chrom",)}


async def by_page(subject: Subject, export: Path) -> None:
    async with async_playwright() as playwright:
        program = next(filter(None, map(shutil.which, BROWSERS)))
        browser = await playwright.chromium.launch(executable_path=program)
        context = await browser.new_context()
        session = subject.seeded["session"]
        await context.add_cookies([{"name": "sessionid", "value": session, "url": subject.url}])
        page = await context.new_page()
        await page.goto(f"{subject.url}/transfer")
        await page.set_input_files("#import [type=file]", export)
        await page.locator("#import .banner:visible").first.wait_for(timeout=0)


async def by_command(subject: Subject, export: Path) -> None:
    command = [*MANAGE, "importchats", "heavy", str(export)]
    await anyio.run_process(command, env=subject.process.environ(), stderr=None)


async def by_api(subject: Subject, export: Path) -> None:
    options = ["-fsS", "-H", f"Authorization: Bearer {subject.seeded['token']}"]
    url = f"{subject.url}/api/import/upload"
    await anyio.run_process(["curl", *options, "-F", f"file=@{export}", url], stderr=None)


WAYS = {"page": by_page, "command": by_command, "api": by_api}


async def measure(port: int, way: str, export: Path, chats: int) -> Figures:
    async with subjects.stopproject(port, scene="moving") as subject:
        theirs = replace(subject, token=subject.seeded["bystander"])
        await load.warm_up(lambda: ApiChat(theirs, "bystander"))
        async with Bystander(theirs) as bystander:
            work = asyncio.ensure_future(WAYS[way](subject, export))
            figures, memory = await asyncio.gather(bystander.endure(work), _peak_memory(work))
        stored = _count_imported(subject.seeded["database"])
        assert stored == (chats, chats * TURNS_EACH * 2), stored
        return figures | memory


async def _peak_memory(work: asyncio.Future[None]) -> Figures:
    peaks: Figures = {}
    while not work.done():
        for name, megabytes in (await asyncio.to_thread(_largest_processes)).items():
            peaks[name] = max(peaks.get(name, 0), megabytes)
        await asyncio.wait([work], timeout=0.25)
    return peaks


def _largest_processes() -> Figures:
    largest: Figures = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            line, megabytes = " ".join(process.cmdline()), process.memory_info().rss / 1e6
            for name in (
                name for name, words in PROCESSES.items() if any(w in line for w in words)
            ):
                largest[f"{name} (MB)"] = max(largest.get(f"{name} (MB)", 0), megabytes)
    return largest


def _count_imported(database: str) -> tuple[int, int]:
    with closing(sqlite3.connect(database)) as connection:
        chats, messages = connection.execute(
            "SELECT count(DISTINCT chat.id), count(*) FROM agents_conversation AS chat "
            "JOIN agents_message ON conversation_id = chat.id "
            "WHERE origin != '' AND leaf_id IS NOT NULL"
        ).fetchone()
    return chats, messages


async def main(gigabytes: float, chat_megabytes: float, nested: bool, ways: list[str]) -> None:
    columns: Columns = {}
    with tempfile.TemporaryDirectory() as folder:
        export, sizes = (
            Path(folder, "export.zip"),
            (int(gigabytes * 1e9), int(chat_megabytes * 1e6)),
        )
        chats = make_export(export, *sizes, is_nested=nested)
        print(f"{hardware()}; {export.stat().st_size:,} bytes, {chats:,} chats.", flush=True)
        port = await provider.listen()
        try:
            for way in ways:
                columns[way] = await measure(port, way, export, chats)
        finally:
            print_table(columns)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=5, help="How much media it has.")
    parser.add_argument("--chat-megabytes", type=float, default=200)
    parser.add_argument("--nested", action="store_true", help="As the privacy portal packs it.")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    asyncio.run(main(**vars(parser.parse_args())))
