"""The servers under measurement, each a process of its own on loopback."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import anyio
import psutil

from benchmarks.wire import Connection
from tests.support.services import free_port

ROOT = Path(__file__).parent.parent
MANAGE = [sys.executable, str(ROOT / "manage.py")]
CHAINLIT = "chainlit==2.12.0"
CHAINLIT_HOME = ROOT / ".tools" / CHAINLIT.replace("==", "-")


@dataclass(frozen=True)
class Subject:
    port: int
    process: psutil.Process
    log: Path
    token: str = ""
    # Those that no open page is using.
    sessions: list[str] = field(default_factory=list)
    # What the scene has stored, by name.
    seeded: dict[str, str] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def auth(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}

    def cpu_seconds(self) -> float:
        times = self.process.cpu_times()
        return times.user + times.system

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6


def environment(provider_port: int) -> dict[str, str]:
    return {
        "PATH": os.environ["PATH"],
        "OPENAI_BASE_URL": f"http://127.0.0.1:{provider_port}/v1",
        "OPENAI_MODEL": "scripted",
        "STOPPROJECT_EMBEDDINGS": "off",  # Or any document would start a download.
    }


async def issue_token(env: dict[str, str]) -> str:
    issued = await anyio.run_process([*MANAGE, "token", "bench", "--staff"], env=env)
    return issued.stdout.decode().strip()


@asynccontextmanager
async def stopproject(
    provider_port: int,
    *,
    people: int = 1,
    scene: str = "plain",
    settings: str = "stopproject.settings",
) -> AsyncIterator[Subject]:
    """`serve` as shipped, on a data folder that has been used before."""
    with tempfile.TemporaryDirectory() as folder:
        env = environment(provider_port) | {
            "STOPPROJECT_DATA_DIR": folder,
            "STOPPROJECT_RATE_LIMIT": "1000000",
            "STOPPROJECT_TITLES": "first-words",  # A run is then one model call, as Chainlit's is.
            "DJANGO_SETTINGS_MODULE": "stopproject.settings",
        }
        token = await issue_token(env)
        seeding = [sys.executable, "-m", "benchmarks.seed", str(people), scene]
        seeded = json.loads(
            (await anyio.run_process(seeding, env=env, cwd=ROOT, stderr=None)).stdout
        )
        env |= {"DJANGO_SETTINGS_MODULE": settings}
        async with _running([*MANAGE, "serve"], env, "/healthz") as subject:
            yield replace(subject, token=token, **seeded)


@asynccontextmanager
async def chainlit(provider_port: int) -> AsyncIterator[Subject]:
    program = CHAINLIT_HOME / "bin" / "chainlit"
    if not program.exists():
        uv = str(ROOT / "scripts" / "uv")
        await anyio.run_process([uv, "venv", "--clear", "--python", sys.executable, CHAINLIT_HOME])
        await anyio.run_process([uv, "pip", "install", "-p", CHAINLIT_HOME, CHAINLIT, "openai"])
    with tempfile.TemporaryDirectory() as folder:
        app = shutil.copy(ROOT / "benchmarks" / "peers" / "chainlit_app.py", folder)
        # It has no telemetry of its own any more; these are for the libraries that it brings.
        quiet = {"TRACELOOP_TELEMETRY": "false", "OTEL_SDK_DISABLED": "true", "DO_NOT_TRACK": "1"}
        env = environment(provider_port) | quiet | {"CHAINLIT_APP_ROOT": folder}
        async with _running([str(program), "run", app, "--headless"], env, "/health") as subject:
            yield subject


@asynccontextmanager
async def _running(command: list[str], env: dict[str, str], probe: str) -> AsyncIterator[Subject]:
    with tempfile.NamedTemporaryFile() as log:
        port = free_port()
        process = await asyncio.create_subprocess_exec(
            *command, "--port", str(port), env=env, cwd=ROOT, stdout=log, stderr=log
        )
        try:
            while not await _answers(port, probe):
                assert process.returncode is None, Path(log.name).read_text()
                await asyncio.sleep(0.02)
            yield Subject(port, psutil.Process(process.pid), Path(log.name))
            assert "Traceback" not in (logged := Path(log.name).read_text()), logged[-5000:]
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


async def _answers(port: int, path: str) -> bool:
    with suppress(ConnectionError), closing(await Connection.open(port)) as connection:
        await connection.get(path)
        return True
    return False
