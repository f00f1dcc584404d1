"""A small process that runs a command, and sees to it that nothing the command started survives.

The worker holds one end of a socket, the lifeline, and the keeper the other. Once the worker shuts
its end, or dies, the keeper kills. It exits only when all are dead, so its exit is the proof.

This file runs as a script, and imports nothing of the app, so that it starts quickly.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

# SIGKILL follows SIGTERM this much later, so that a program such as git can remove its lock file.
TIDY_UP_SECONDS = 0.1
POLL_SECONDS = 0.005
NOT_STARTED = 127

_PR_SET_CHILD_SUBREAPER = 36


def kept(command: Sequence[str], lifeline: int, *, may_leave_daemons: bool = False) -> list[str]:
    """Returns the command line that runs `command` under a keeper.

    With `may_leave_daemons`, a command that succeeds may leave processes in sessions of their own.
    """
    daemons = "spare" if may_leave_daemons else "kill"
    return [sys.executable, "-E", "-P", __file__, str(lifeline), daemons, *command]


class Keeper:
    def __init__(self, command: Sequence[str]) -> None:
        if sys.platform == "linux":
            # An orphan then becomes this process's child, so detaching escapes nothing.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self._signals, wake_up = os.pipe()
        os.set_blocking(wake_up, False)
        signal.set_wakeup_fd(wake_up)
        for number in (signal.SIGCHLD, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        self._child = subprocess.Popen(command, start_new_session=True)  # noqa: S603
        self.exit_code: int | None = None
        # The command alone holds the pipes, so that each side sees when the other closes them.
        os.close(0)
        os.close(1)

    def wait(self, lifeline: int) -> None:
        """Returns when the command exits, the lifeline is shut, or the keeper gets SIGTERM."""
        while self.exit_code is None:
            ready, _, _ = select.select([lifeline, self._signals], [], [])
            if lifeline in ready or signal.SIGTERM in os.read(self._signals, 4096):
                return
            self._reap()

    def end_all(self, *, spare_daemons: bool) -> None:
        deadline = time.monotonic() + TIDY_UP_SECONDS
        _send(signal.SIGTERM, self._survivors(spare_daemons))
        # One that forks and exits can hide from a listing, but not from its parent.
        while (self._reap() and not spare_daemons) or self._survivors(spare_daemons):
            if time.monotonic() > deadline:
                _send(signal.SIGKILL, self._survivors(spare_daemons))
            time.sleep(POLL_SECONDS)

    def _survivors(self, spare_daemons: bool) -> list[int]:
        """Parents come first, so that none takes its child's death for a step that is done."""
        descendants = [each.pid for each in psutil.Process().children(recursive=True)]
        # Outside Linux an orphan is no descendant, and is known only by its session.
        candidates = descendants if sys.platform == "linux" else psutil.pids()
        session = [pid for pid in candidates if _session_of(pid) == self._child.pid]
        return session if spare_daemons else list(dict.fromkeys([*descendants, *session]))

    def _reap(self) -> bool:
        """Collects the children that have died, and says whether any is left."""
        try:
            while True:
                pid, status = os.waitpid(-1, os.WNOHANG)
                if not pid:
                    return True
                if pid == self._child.pid:
                    self.exit_code = os.waitstatus_to_exitcode(status)
        except ChildProcessError:
            return False


def _session_of(pid: int) -> int | None:
    with suppress(ProcessLookupError, PermissionError):
        return os.getsid(pid)
    return None


def _send(number: signal.Signals, pids: list[int]) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def main(lifeline: str, daemons: str, *command: str) -> int:
    try:
        keeper = Keeper(command)
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return NOT_STARTED
    keeper.wait(int(lifeline))
    keeper.end_all(spare_daemons=daemons == "spare" and keeper.exit_code == 0)
    code = keeper.exit_code or 0
    return code if code >= 0 else 128 - code  # A signal's number, as a shell reports it.


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
