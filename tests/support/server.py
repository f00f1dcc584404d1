"""The app as a real process."""

import os
import re
import signal
import subprocess
import sys
import threading

from tests.support.forked import Forked
from tests.support.services import ROOT
from tests.support.waiting import PATIENCE

MANAGE = [sys.executable, str(ROOT / "manage.py")]
WITH_SANDBOX = {"STOPPROJECT_SANDBOX": sys.executable}


def environment(**variables):
    base = {"DJANGO_SETTINGS_MODULE": "tests.settings", "PYTHONUNBUFFERED": "1"}
    base["STOPPROJECT_SANDBOX"] = "off"  # Looking for one takes a server a second.
    return os.environ | base | {name: str(value) for name, value in variables.items()}


def manage(*arguments, **variables):
    process = Forked(arguments, environment(**variables), joins_output=False)
    with process.stdout, process.stderr:
        stderr, stdout = process.stderr.read(), process.stdout.read()
    return subprocess.CompletedProcess(arguments, process.wait(PATIENCE), stdout, stderr)


class Server:
    def __init__(self, command, env=None, ready=r"running at http://\S+:(\d+)", cwd=ROOT):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        is_ours = isinstance(command, Forked)
        self.process = command if is_ours else subprocess.Popen(command, env=env, cwd=cwd, **output)
        self.log = ""
        self._has_ended = False
        self._logged = threading.Condition()
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()
        try:
            self.port = int(self.wait_for_log(ready)[1])
        except BaseException:
            self.process.kill()
            raise
        self.url = f"http://127.0.0.1:{self.port}"

    @classmethod
    def serve(cls, *arguments, **variables):
        return cls(Forked(["serve", "--port", "0", *arguments], environment(**variables)))

    def wait_for_log(self, pattern):
        with self._logged:
            self._logged.wait_for(
                lambda: re.search(pattern, self.log) or self._has_ended, 2 * PATIENCE
            )
        match = re.search(pattern, self.log)
        assert match, f"{pattern!r} was never logged:\n{self.log}"
        return match

    def end(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join(PATIENCE)

    def _read_log(self):
        with self.process.stdout as lines:
            for line in lines:
                with self._logged:
                    self.log += line
                    self._logged.notify_all()
        with self._logged:
            self._has_ended = True
            self._logged.notify_all()
