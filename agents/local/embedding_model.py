"""The embedding model on this machine: its download, and the child process that runs it."""

import asyncio
import json
import logging
import math
import os
import sys
import time
from asyncio.subprocess import PIPE, Process
from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import anyio
from filelock import FileLock, Timeout

from agents.errors import Problem, RunFailure
from agents.local.download import download
from agents.local.status import Stage, Status
from agents.wording import Wording
from stopproject.logs import about

logger = logging.getLogger(__name__)

NAME = "granite-embedding-97m-multilingual-r2"
# Pinned, since the vectors of every worker, and of every day, must be comparable.
HUB_PATH = f"ibm-granite/{NAME}/resolve/d0638e6c9b1f30388df3fd3187951b547c422883"
FILES = ("config.json", "tokenizer.json", "model.safetensors")
RETRY_SECONDS = 300
IDLE_SECONDS = 300
# Half of the cores are left for the server. More than four gain little on so small a model.
THREADS = min(max((os.cpu_count() or 1) // 2, 1), 4)


class EmbeddingModel:
    def __init__(self, folder: Path, hub_url: str = "") -> None:
        """Without a hub, the files must be in the folder already."""
        self.folder = folder
        self.name = f"local/{folder.name}"
        self.status = Status(Stage.READY if self._is_whole() else Stage.OFF)
        self._hub_url = hub_url.rstrip("/")
        self._failed_at = self._used_at = -math.inf
        self._turn = asyncio.Lock()
        self._process: Process | None = None

    @classmethod
    def chosen(cls, choice: str, downloads: Path, hub_url: str) -> Self | None:
        if choice == "off":
            return None
        return cls(downloads / NAME, hub_url) if choice == "on" else cls(Path(choice))

    @property
    def is_ready(self) -> bool:
        return self.status.phase == Stage.READY

    @property
    def is_due(self) -> bool:
        """Tells whether `fetch` has anything to do, and any failure is long enough ago."""
        return not self.is_ready and time.monotonic() - self._failed_at > RETRY_SECONDS

    async def fetch(self) -> None:
        try:
            if self._hub_url and not self._is_whole():
                await self._download()
        except Timeout:
            return  # Another worker on this data folder is downloading it.
        except (Problem, OSError) as error:
            self._fail(Wording("It could not be downloaded. {cause}", cause=error))
            return
        if self._is_whole():
            self.status = Status(Stage.READY)
        else:
            files = ", ".join(FILES)
            self._fail(Wording("{folder} must hold {files}.", folder=self.folder, files=files))

    async def vectors(self, texts: Sequence[str]) -> list[bytes]:
        async with self._turn:
            try:
                return [await self._ask(text) for text in texts]
            except BaseException:
                await self.end()  # This is how Stop ends its work. The next caller starts another.
                raise
            finally:
                self._used_at = time.monotonic()

    async def end_if_idle(self) -> None:
        if not self._turn.locked() and time.monotonic() - self._used_at > IDLE_SECONDS:
            await self.end()

    async def end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            with anyio.CancelScope(shield=True):
                await process.communicate(b"")

    def _is_whole(self) -> bool:
        return all(os.path.isfile(self.folder / file) for file in FILES)  # noqa: PTH113  Never raises.

    async def _download(self) -> None:
        def report(done: int, total: int) -> None:
            self.status = Status(Stage.DOWNLOADING, done=done, total=total)

        report(0, 0)
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "download.lock", blocking=False):
            for file in FILES:
                progress = report if file == FILES[-1] else lambda done, total: None
                await download(f"{self._hub_url}/{HUB_PATH}/{file}", self.folder / file, progress)

    def _fail(self, why: str) -> None:
        logger.warning("embedding model failed", extra=about("embedding_model_failed", error=why))
        self.status, self._failed_at = Status(Stage.FAILED, error=why), time.monotonic()

    async def _ask(self, text: str) -> bytes:
        if not self._process or self._process.returncode is not None:
            self._process = await self._start()
        process = self._process
        assert process.stdin
        assert process.stdout
        process.stdin.write(f"{json.dumps(text)}\n".encode())
        if (line := await process.stdout.readline()).endswith(b"\n"):
            return b64decode(line)
        _, said = await process.communicate()
        cause = "".join(said.decode(errors="replace").splitlines()[-1:])
        self._fail(
            Wording(
                "The model in {folder} ended with exit code {code}. {cause}",
                folder=self.folder,
                code=process.returncode,
                cause=cause,
            )
        )
        raise RunFailure("model_not_ready", self.status.error)

    async def _start(self) -> Process:
        threads = dict.fromkeys(["OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], str(THREADS))
        return await asyncio.create_subprocess_exec(
            *[sys.executable, "-P", "-m", "agents.local.encoder", str(self.folder)],
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env=threads | dict(os.environ),
            start_new_session=True,
        )
