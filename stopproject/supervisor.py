"""Runs several workers on one listening socket, and replaces one that ends."""

import asyncio
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

from prometheus_client import multiprocess

from agents.metrics import FOLDER_VARIABLE
from stopproject.logs import about

logger = logging.getLogger("agents.supervisor")

RESTART_SECONDS = 1
READY = b"ready\n"


class Supervisor:
    """Keeps workers running, with a line to each one's standard input.

    A worker shuts down when its line closes, so none outlives a supervisor that was killed.
    """

    def __init__(self, listener: socket.socket, arguments: list[str], metrics_folder: str) -> None:
        self._listener, self._arguments, self._metrics_folder = listener, arguments, metrics_folder
        self._lines: dict[asyncio.subprocess.Process, asyncio.StreamWriter] = {}
        self._is_closing = False

    async def run(self, count: int, on_ready: Callable[[], None]) -> bool:
        """Returns when every worker has ended. False if one could not start."""
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._close)
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, self._interrupt)
        started = [asyncio.Future[bool]() for _ in range(count)]
        keeping = asyncio.gather(*map(self._keep_one, started))
        has_failed = not all(await asyncio.gather(*started)) and not self._is_closing
        if has_failed:
            self._close()
        elif not self._is_closing:
            on_ready()
        await keeping
        return not has_failed

    def _interrupt(self) -> None:
        for worker in self._lines if self._is_closing else ():
            with suppress(ProcessLookupError):
                worker.send_signal(signal.SIGINT)  # This ends its wait for live runs.
        self._close()

    def _close(self) -> None:
        self._is_closing = True
        for line in self._lines.values():
            line.close()

    async def _keep_one(self, started: asyncio.Future[bool]) -> None:
        while True:
            worker, line = await self._start()
            is_ready = False
            with suppress(OSError):
                is_ready = await line.readline() == READY
            if not started.done():
                started.set_result(is_ready)
            code = await worker.wait()
            self._lines.pop(worker).close()
            multiprocess.mark_process_dead(worker.pid, self._metrics_folder)  # type: ignore[no-untyped-call]
            if not self._is_closing:
                logger.warning(
                    "worker ended", extra=about("worker_ended", pid=worker.pid, code=code)
                )
                await asyncio.sleep(RESTART_SECONDS)
            if self._is_closing:
                return

    async def _start(self) -> tuple[asyncio.subprocess.Process, asyncio.StreamReader]:
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=ours)
        with theirs:
            worker = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "stopproject", *self._arguments),
                *("--listener", str(self._listener.fileno())),
                stdin=theirs.fileno(),
                pass_fds=[self._listener.fileno()],
                env=os.environ | {FOLDER_VARIABLE: self._metrics_folder},
            )
        self._lines[worker] = writer
        if self._is_closing:
            writer.close()
        return worker, reader


class Supervised:
    """A worker's end of the line to its supervisor."""

    def __init__(self) -> None:
        self.is_dismissed = False
        self._line = socket.socket(fileno=os.dup(0))
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)  # Or a child process would keep the line open.

    def report_ready(self, on_dismissal: Callable[[], None]) -> None:
        loop = asyncio.get_running_loop()

        def dismissed() -> None:
            loop.remove_reader(self._line)
            self.is_dismissed = True
            on_dismissal()

        with suppress(OSError):
            self._line.sendall(READY)
        loop.add_reader(self._line, dismissed)
