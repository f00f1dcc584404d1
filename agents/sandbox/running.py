"""Runs a model's code in the sandbox, on a folder, within limits."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import anyio

from agents.sandbox.bubblewrap import Sandbox, SandboxError, sandboxed
from agents.sandbox.layout import Language
from agents.sandbox.limits import Bound, Limits, limit_behind
from agents.sandbox.output import Output
from agents.sandbox.runtime import Runtime
from agents.sandbox.watching import FILES_SECONDS, PROCESSES_SECONDS, Watcher, watch

PROBE_SECONDS = 30
DEFAULT_LIMITS = Limits()

# Reads are this far apart, so that a flood of output waits in its pipe and arrives in few pieces.
_PAUSE_SECONDS = 0.005


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    output: str
    limit: Bound | None = None

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0 and self.limit is None


async def run(
    runtime: Runtime,
    language: Language,
    code: str,
    folder: Path,
    on_output: Callable[[str], None],
    limits: Limits = DEFAULT_LIMITS,
) -> Outcome:
    """Returns, or lets a cancel through, only once every process that the code started is dead.

    Raises SandboxError, a ToolError, if the sandbox cannot be started.
    """
    watcher = await anyio.to_thread.run_sync(Watcher, folder, limits, abandon_on_cancel=True)
    output = Output(limits.kept_characters)
    async with sandboxed(runtime, language, code, folder, limits) as sandbox:
        limit = await _follow(sandbox, watcher, output, on_output, limits)
        exit_code = await sandbox.wait()
    return Outcome(exit_code, str(output), limit or limit_behind(exit_code, str(output)))


async def probe(runtime: Runtime) -> str:
    """Returns nothing if Python runs in the sandbox, or else the reason that it does not."""
    limits = Limits(seconds=PROBE_SECONDS)
    with tempfile.TemporaryDirectory() as folder:
        try:
            outcome = await run(runtime, "python", "", Path(folder), lambda _: None, limits)
        except SandboxError as error:
            return error.reason
    if outcome.limit:
        return limits.describe(outcome.limit)
    if outcome.exit_code:
        return outcome.output.strip() or f"Python exited with code {outcome.exit_code}."
    return ""


async def _follow(
    sandbox: Sandbox,
    watcher: Watcher,
    output: Output,
    on_output: Callable[[str], None],
    limits: Limits,
) -> Bound | None:
    """Passes the output on to its end, and kills the sandbox at the first limit that it meets."""
    met: list[Bound] = []

    def end_at(limit: Bound) -> None:
        met.append(limit)
        sandbox.kill()

    async def keep_time() -> None:
        await anyio.sleep(limits.seconds)
        end_at(Bound.TIME)

    async def keep_watch(look: Callable[[int], Bound | None], seconds: float) -> None:
        assert sandbox.pid
        end_at(await watch(partial(look, sandbox.pid), seconds))

    async with anyio.create_task_group() as guards:
        guards.start_soon(keep_time)
        guards.start_soon(keep_watch, watcher.look_at_processes, PROCESSES_SECONDS)
        guards.start_soon(keep_watch, watcher.look_at_files, FILES_SECONDS)
        while True:
            piece = await sandbox.read()
            if text := output.add(piece):
                on_output(text)
            if not piece:
                break
            if output.size > limits.output_bytes:
                end_at(Bound.OUTPUT)
            await anyio.sleep(_PAUSE_SECONDS)
        await sandbox.wait()
        guards.cancel_scope.cancel()
    return met[0] if met else None
