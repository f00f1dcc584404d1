"""Starts bubblewrap, bounds its first process before that runs, and kills it.

The kernel kills every process of a pid namespace with the first one, and reports that one's death
only after theirs. Bubblewrap waits for it, so once bubblewrap has exited nothing is left.
"""

import json
import os
import platform
import resource
import signal
import subprocess
import tempfile
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

import anyio

from agents.cancels import outlast_cancels
from agents.errors import ToolError
from agents.sandbox import layout, seccomp
from agents.sandbox.limits import Limits
from agents.sandbox.runtime import Runtime

NICENESS = 10
_PIPE_BYTES = 64 * 1024
_ISOLATION = [
    *("--unshare-all", "--unshare-user", "--hostname", "sandbox", "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--as-pid-1", "--clearenv"),
]
# The first two are for setpriv, and the third lets bubblewrap enter a folder that is nobody's.
_ROOTS_CAPABILITIES = ["CAP_SETUID", "CAP_SETGID", "CAP_DAC_READ_SEARCH"]


class SandboxError(ToolError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"The sandbox did not start: {reason}")
        self.reason = reason


class Sandbox:
    pid: int | None = None  # This is the first process, as the host numbers it.

    def __init__(self, pipes: ExitStack) -> None:
        self._pipes = pipes
        self._passed = pipes.enter_context(ExitStack())
        self._passed_fds: list[int] = []
        self._info = self._complaint = b""

    def spawn(
        self, runtime: Runtime, language: layout.Language, code: str, folder: Path, limits: Limits
    ) -> None:
        """Runs on the loop's thread, as --die-with-parent ties the sandbox to the calling one."""
        if (machine := platform.machine()) not in seccomp.ARCHITECTURES:
            raise SandboxError(f"It needs an x86_64 or aarch64 processor, and this is {machine}.")
        self._info_pipe, info = self._pipe_from_sandbox()
        self._output_pipe, output = self._pipe_from_sandbox()
        self._complaint_pipe, complaint = self._pipe_from_sandbox()
        os.chown(folder, *layout.owner())
        os.fchown(output, *layout.owner())  # Or the code could not open /dev/stdout.
        gate, self._gate = os.pipe()
        self._pipes.callback(os.close, self._gate)
        self._passed.callback(os.close, gate)

        arguments = [*_ISOLATION, "--info-fd", str(info)]
        if layout.is_root():
            arguments += ["--userns-block-fd", str(gate)]
            for capability in _ROOTS_CAPABILITIES:
                arguments += ["--cap-add", capability]
        else:
            arguments += ["--block-fd", str(gate)]
        arguments += ["--seccomp", self._pass(seccomp.program(machine))]
        arguments += layout.mounts(runtime, folder, limits)
        for path, text in layout.files(language, code).items():
            data = self._pass(text.encode(errors="backslashreplace"))
            arguments += ["--perms", "0444", "--file", data, path]
        arguments += ["--remount-ro", "/dev", "--remount-ro", "/"]
        for name, value in layout.variables(runtime).items():
            arguments += ["--setenv", name, value]
        with self._passed:
            self._process = subprocess.Popen(  # noqa: S603
                [runtime.bwrap, *arguments, "--", *layout.command(runtime, language)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=complaint,
                pass_fds=[info, gate, *self._passed_fds],
                env={},
                umask=0o022,
                start_new_session=True,
            )

    async def release(self, limits: Limits) -> None:
        """Bounds the first process, from which all others inherit, and lets it run."""
        reason = ""
        if pid := await self._learn_pid():
            try:
                _bound(pid, limits)
                if layout.is_root():
                    _map_every_user(pid)
                os.write(self._gate, b".")
            except OSError as error:
                reason = f"Its limits could not be set: {error}"
                self.kill()
            if await _read(self._output_pipe, 1):
                return
        exit_code = await self.wait()
        words = self._complaint.decode(errors="replace").strip()
        raise SandboxError(words or reason or f"bwrap exited with code {exit_code}.")

    async def read(self) -> bytes:
        """Returns the next of the output, or nothing at its end."""
        return await _read(self._output_pipe)

    async def wait(self) -> int:
        while piece := await _read(self._complaint_pipe):  # Its end is bubblewrap's exit.
            self._complaint += piece
        while (exit_code := self._process.poll()) is None:  # noqa: ASYNC110  A moment at most.
            await anyio.sleep(0.001)
        return exit_code

    def kill(self) -> None:
        if self.pid and self._process.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            with suppress(BrokenPipeError):  # As root, bubblewrap itself may be waiting there.
                os.write(self._gate, b".")

    async def end(self) -> None:
        await self._learn_pid()
        self.kill()
        await self.wait()

    async def _learn_pid(self) -> int | None:
        while self.pid is None and (piece := await _read(self._info_pipe)):
            self._info += piece
            with suppress(json.JSONDecodeError):  # It comes in several writes.
                self.pid = json.loads(self._info)["child-pid"]
        return self.pid

    def _pipe_from_sandbox(self) -> tuple[int, int]:
        ours, theirs = os.pipe()
        self._pipes.callback(os.close, ours)
        self._passed.callback(os.close, theirs)
        os.set_blocking(ours, False)
        return ours, theirs

    def _pass(self, data: bytes) -> str:
        file = self._passed.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        file.write(data)
        file.seek(0)
        self._passed_fds.append(file.fileno())
        return str(file.fileno())


@asynccontextmanager
async def sandboxed(
    runtime: Runtime, language: layout.Language, code: str, folder: Path, limits: Limits
) -> AsyncIterator[Sandbox]:
    """Yields as the code starts. Every process is dead before the block is left, by any way."""
    with ExitStack() as pipes:
        sandbox = Sandbox(pipes)
        try:
            sandbox.spawn(runtime, language, code, folder, limits)
        except OSError as error:
            raise SandboxError(str(error)) from error
        try:
            await sandbox.release(limits)
            yield sandbox
        finally:
            sandbox.kill()
            await outlast_cancels(sandbox.end())


async def _read(pipe: int, size: int = _PIPE_BYTES) -> bytes:
    while True:
        try:
            return os.read(pipe, size)
        except BlockingIOError:
            await anyio.wait_readable(pipe)


def _bound(pid: int, limits: Limits) -> None:
    for kind, wanted in limits.of_each_process().items():
        _, ours = resource.getrlimit(kind)
        most = wanted if ours == resource.RLIM_INFINITY else min(wanted, ours)
        resource.prlimit(pid, kind, (most, most))
    os.setpriority(os.PRIO_PROCESS, pid, max(NICENESS, os.getpriority(os.PRIO_PROCESS, 0)))


def _map_every_user(pid: int) -> None:
    """Bubblewrap would map only root, who finds the files to bind. The code runs as another."""
    for name in ("uid_map", "gid_map"):
        ranges = map(str.split, Path("/proc/self", name).read_text().splitlines())
        same = "".join(f"{first} {first} {count}\n" for first, _, count in ranges)
        Path(f"/proc/{pid}", name).write_text(same)
