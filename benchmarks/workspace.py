"""Times calls in a full workspace, and Stop of running code: python -m benchmarks.workspace.

A call's time is from the end of the model's request for it to the model's receipt of the result.
"""

import argparse
import asyncio
import os
import select
import shutil
import time
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from benchmarks.figures import Figures, hardware, percentile_ms, print_table, unmet
from benchmarks.subjects import Subject, stopproject
from tests.support.client import Api
from tests.support.provider import ScriptedProvider
from tests.support.waiting import eventually

CALL_TARGET_MS = 150
STOP_TARGET_MS = 50
COLD_SAMPLES = 3

# What fills each workspace. No two files are alike, so each is stored.
FILLINGS = {
    "Empty": "true",
    "1,000 files": "for d in $(seq 10); do mkdir $d; for f in $(seq 100); do "
    "echo $d $f > $d/$f; done; done",
    "200 MB": "for f in $(seq 10); do head -c 20000000 /dev/urandom > $f; done",
}
# The shell, a child, and a grandchild that has detached and ignores signals.
ENDLESS = "(trap '' TERM HUP; setsid sleep 600 >/dev/null 2>&1 &); echo started; sleep 600"

ToolCall = tuple[str, dict[str, str]]


def code(text: str, language: str = "shell") -> ToolCall:
    return "run_code", {"language": language, "code": text}


@dataclass
class Chat:
    subject: Subject
    api: Any
    provider: Any
    id: str

    def time_call(self, call: ToolCall) -> float:
        run = self.api.say(self.id)
        asking = self.provider.next_call()
        started = time.perf_counter()
        asking.use(call)
        told = self.provider.next_call()
        seconds = time.perf_counter() - started
        assert not told.results[0].startswith("Error"), told.results
        told.say("Done").finish()
        self.api.ended(run)
        return seconds

    def time_cold_call(self) -> float:
        """With no working folder, as on a worker that has not served the chat."""
        data = Path(self.subject.process.environ()["STOPPROJECT_DATA_DIR"])
        for folder in data.glob("working/*/*"):
            shutil.rmtree(folder)
        return self.time_call(code("true"))

    def time_stop(self) -> float:
        """The kernel says when each process has died."""
        run = self.api.say(self.id)
        self.provider.next_call().use(code(ENDLESS))
        self.api.until(run, lambda run: "started" in run["steps"][-1]["output"])
        [sandbox] = (each for each in self.subject.process.children() if each.name() == "bwrap")
        living = [os.pidfd_open(each.pid) for each in (sandbox, *sandbox.children(recursive=True))]
        with closing(HTTPConnection("127.0.0.1", self.subject.port)) as connection:
            connection.connect()
            started = time.perf_counter()
            connection.request("POST", f"/api/runs/{run}/stop", headers=self.subject.auth)
            for process in living:
                assert select.select([process], [], [], 10)[0], "a process outlived the Stop"
                os.close(process)
            seconds = time.perf_counter() - started
            assert connection.getresponse().status == 200
        return seconds


def measure(chat: Chat, filling: str, samples: int) -> Figures:
    figures = {"Making the files (ms)": chat.time_call(code(filling)) * 1000}
    turns = range(samples)
    timings = {
        "Shell `true`": [chat.time_call(code("true")) for _ in turns],
        "Python `pass`": [chat.time_call(code("pass", "python")) for _ in turns],
        "Shell that changes a file": [chat.time_call(code(f"echo {n} > log")) for n in turns],
        "`write_file`": [
            chat.time_call(("write_file", {"path": "note", "text": str(n)})) for n in turns
        ],
        "Stop to the last process dead": [chat.time_stop() for _ in turns],
    }
    for name, seconds in timings.items():
        figures |= {f"{name}, p{p} (ms)": percentile_ms(seconds, p) for p in (50, 95)}
    cold = [chat.time_cold_call() for _ in range(COLD_SAMPLES)]
    return figures | {"Shell `true`, cold, p50 (ms)": percentile_ms(cold, 50)}


def measure_all(subject: Subject, provider: Any, samples: int) -> dict[str, Figures]:
    eventually(lambda: "the sandbox is ready" in subject.log.read_text())
    with Api(subject.url, subject.token) as api:
        api.ok("PATCH", "/api/agents/assistant", json={"tools": ["run_code", "write_file"]})
        return {
            name: measure(Chat(subject, api, provider, api.new_conversation()), filling, samples)
            for name, filling in FILLINGS.items()
        }


async def main(samples: int) -> list[str]:
    """Returns the targets that were missed."""
    with closing(ScriptedProvider()) as provider:
        async with stopproject(provider.port) as subject:
            columns = await asyncio.to_thread(measure_all, subject, provider, samples)
    print(f"{hardware()}; {samples} samples.")
    print_table(columns)
    limits = {
        "Shell `true`, p50 (ms)": CALL_TARGET_MS,
        "Python `pass`, p50 (ms)": CALL_TARGET_MS,
        "Stop to the last process dead, p50 (ms)": STOP_TARGET_MS,
    }
    return unmet(
        {
            f"{name} under {limit}, in {workspace}": figures[name] < limit
            for workspace, figures in columns.items()
            for name, limit in limits.items()
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=int, nargs="?", default=15)
    if missed := asyncio.run(main(parser.parse_args().samples)):
        raise SystemExit(f"Missed: {'; '.join(missed)}")
