"""The servers under measurement, each a process of its own on loopback."""

import asyncio
import os
import re
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import anyio
import psutil

MANAGE = [sys.executable, str(Path(__file__).parent.parent / "manage.py")]


@dataclass(frozen=True)
class Subject:
    port: int
    token: str
    process: psutil.Process
    log: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def auth(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}

    def cpu_seconds(self) -> float:
        times = self.process.cpu_times()
        return times.user + times.system


@asynccontextmanager
async def stopproject(provider_port: int) -> AsyncIterator[Subject]:
    with tempfile.TemporaryDirectory() as folder:
        env = {
            "PATH": os.environ["PATH"],
            "STOPPROJECT_DATA_DIR": folder,
            "OPENAI_BASE_URL": f"http://127.0.0.1:{provider_port}/v1",
            "OPENAI_MODEL": "scripted",
        }
        issued = await anyio.run_process([*MANAGE, "token", "bench", "--staff"], env=env)
        token = issued.stdout.decode()
        async with _running([*MANAGE, "serve", "--port", "0"], env, token.strip()) as subject:
            yield subject


@asynccontextmanager
async def relay(provider_port: int) -> AsyncIterator[Subject]:
    command = [sys.executable, "-m", "benchmarks.relay", str(provider_port)]
    async with _running(command, dict(os.environ), "none") as subject:
        yield subject


@asynccontextmanager
async def _running(command: list[str], env: dict[str, str], token: str) -> AsyncIterator[Subject]:
    with tempfile.NamedTemporaryFile() as log:
        process = await asyncio.create_subprocess_exec(
            *command, env=env, stdout=asyncio.subprocess.PIPE, stderr=log
        )
        try:
            assert process.stdout
            match = re.search(rb":(\d+)", await process.stdout.readline())
            assert match, Path(log.name).read_text()
            yield Subject(int(match[1]), token, psutil.Process(process.pid), Path(log.name))
        finally:
            process.terminate()
            await process.wait()
