"""The app as a real process."""

import os
import re
import signal
import subprocess
import sys
import threading

from tests.support.services import ROOT
from tests.support.waiting import PATIENCE

MANAGE = [sys.executable, str(ROOT / "manage.py")]


def environment(**variables):
    base = {"DJANGO_SETTINGS_MODULE": "tests.settings", "PYTHONUNBUFFERED": "1"}
    return os.environ | base | {name: str(value) for name, value in variables.items()}


def manage(*arguments, **variables):
    return subprocess.run(
        [*MANAGE, *arguments], env=environment(**variables), capture_output=True, text=True
    )


class Server:
    def __init__(self, command, env, ready=r"running at http://\S+:(\d+)", cwd=ROOT):
        self.process = subprocess.Popen(
            command, env=env, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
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
        return cls([*MANAGE, "serve", "--port", "0", *arguments], environment(**variables))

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
