"""Two workers, as if on two machines, with a throwaway PostgreSQL and Redis."""

import asyncio
import os
import signal
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.subjects import MANAGE, Subject, environment, issue_token
from tests.support.services import Postgres, Redis, free_port


class Worker:
    """It keeps its port and log across restarts."""

    process: asyncio.subprocess.Process

    def __init__(self, folder: Path, env: dict[str, str], token: str) -> None:
        self.port, self.log, self._token = free_port(), folder.with_suffix(".log"), token
        self._env = env | {"STOPPROJECT_DATA_DIR": str(folder)}

    @property
    def subject(self) -> Subject:
        return Subject(self.port, psutil.Process(self.process.pid), self.log, token=self._token)

    async def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = await asyncio.create_subprocess_exec(
                *(*MANAGE, "serve", "--port", str(self.port)),
                env=self._env,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
            )
        assert self.process.stdout
        assert b"running" in await self.process.stdout.readline(), self.log.read_text()

    async def end(self, how: int = signal.SIGTERM) -> None:
        with suppress(ProcessLookupError):
            self.process.send_signal(signal.SIGCONT)
            self.process.send_signal(how)
        await self.process.wait()


@dataclass(frozen=True)
class Cluster:
    workers: list[Worker]
    postgres: Any
    redis: Any
    token: str
    # With these, a command reaches the workers' database.
    env: dict[str, str]


@asynccontextmanager
async def cluster(provider_port: int, **variables: str) -> AsyncIterator[Cluster]:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.callback((postgres := Postgres(is_durable=True)).remove)
        stack.callback((redis := Redis()).remove)
        env = environment(provider_port) | {
            "DATABASE_URL": postgres.url,
            "REDIS_URL": redis.url,
            "STOPPROJECT_DATA_DIR": str(folder / "commands"),
            "STOPPROJECT_SECRET_KEY": os.urandom(32).hex(),
            "STOPPROJECT_RATE_LIMIT": "1000000",
            **variables,
        }
        token = await issue_token(env)
        workers = [Worker(folder / name, env, token) for name in ("first", "second")]
        for worker in workers:
            await worker.start()
            stack.push_async_callback(worker.end)
        yield Cluster(workers, postgres, redis, token, env)
