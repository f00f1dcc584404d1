"""Runs manage.py as a real process, forked from one that has the large libraries imported.

The tests start a hundred of them, and importing would be most of the suite's time.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import suppress

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.preloaded"])


class Forked:
    """As much of Popen as the tests use."""

    def __init__(self, arguments, env, *, joins_output=True):
        pipes = [multiprocessing.Pipe(duplex=False) for _ in range(1 if joins_output else 2)]
        self._process = _forks.Process(
            target=_manage, args=(arguments, env, pipes[0][1], pipes[-1][1])
        )
        self._process.start()
        self.pid = self._process.pid
        self.stdout, *others = (os.fdopen(os.dup(reading.fileno())) for reading, _ in pipes)
        self.stderr = others[0] if others else None
        for end in (end for pipe in pipes for end in pipe):
            end.close()

    def send_signal(self, number):
        if self._process.exitcode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self, timeout):
        self._process.join(timeout)
        if self._process.exitcode is None:
            raise subprocess.TimeoutExpired("manage.py", timeout)
        return self._process.exitcode


def _manage(arguments, env, stdout, stderr):
    os.dup2(stdout.fileno(), 1)
    os.dup2(stderr.fileno(), 2)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["manage.py", *arguments]
    try:
        from stopproject.cli import main

        main()
    finally:
        # A forked process runs no exit handlers.
        if "coverage" in sys.modules and (measuring := sys.modules["coverage"].Coverage.current()):
            measuring.save()
