"""A throwaway home, where a real client is set up with the lines that the manual gives."""

import json
import os
import queue
import re
import shutil
import signal
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from agents.models import Token
from tests.clients.relay import Relay
from tests.support.services import ROOT
from tests.support.waiting import PATIENCE

INSTALLED = ROOT / ".tools" / "clients"
PROGRAMS = Path(__file__).parent / "programs"
DOCUMENTED_SERVER = "http://127.0.0.1:8000"
DOCUMENTED_TOKEN = "YOUR_TOKEN"

QUIET = {"LANGSMITH_TRACING": "false", "PYDANTIC_AI_NO_BANNER": "1"}
# These turn off what Codex would ask of hosts other than its provider.
QUIET_CODEX = """
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.api_key_model_discovery = false
features.apps = false
features.daemon_auto_start = false
features.daemon_updates = false
features.model_catalog_lookup = false
features.plugins = false
features.remote_plugin = false
"""


class Program:
    """A client's process. A test that fails shows all that it printed."""

    def __init__(self, command, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen(command, start_new_session=True, **pipes, **options)
        self._lines = queue.Queue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def send(self, value):
        print(json.dumps(value), file=self._process.stdin, flush=True)

    def receive(self):
        line = self._lines.get(timeout=PATIENCE)
        assert line, "the client has ended"
        return json.loads(line)

    def close_input(self):
        self._process.stdin.close()

    def ended(self):
        """Returns its exit status, and all that it printed."""
        status = self._process.wait(PATIENCE)
        return status, "".join(iter(lambda: self._lines.get(timeout=PATIENCE), ""))

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._reader.join(PATIENCE)
        self.close_input()

    def _read(self):
        with self._process.stdout as lines:
            for line in lines:
                print(line, end="")
                self._lines.put(line)
        self._lines.put("")


class Desk:
    def __init__(self, folder, server, user, cleanup):
        if not (INSTALLED / "done").exists():
            pytest.skip("scripts/install-clients has not been run")
        self.home, self.folder = folder / "home", folder / "work"
        self.home.mkdir()
        self.folder.mkdir()
        self.relay = Relay(server.port)
        cleanup.callback(self.relay.close)
        self._cleanup = cleanup
        self._token = Token.objects.issue(user, "Laptop")
        exported = dict(re.findall(r"export (\w+)=(\S+)", self._documented("Connect a program")))
        assert exported["OPENAI_BASE_URL"].startswith(self.relay.url)
        self._environment = {"PATH": os.environ["PATH"], "HOME": str(self.home)} | QUIET | exported

    def library(self, heading, program):
        """Starts one of `programs/`, which imports what the lines under this heading define."""
        shutil.copytree(PROGRAMS, self.folder, dirs_exist_ok=True)
        lines = self._documented(heading)
        if program.endswith(".py"):
            (self.folder / "documented.py").write_text(lines)
            return self._start([INSTALLED / "python/bin/python", program])
        (self.folder / "documented.mjs").write_text(lines.replace("const ", "export const "))
        (self.folder / "node_modules").symlink_to(INSTALLED / "node_modules")
        return self._start(["node", program])

    def llm(self, *arguments):
        (self.home / "extra-openai-models.yaml").write_text(self._documented("llm"))
        self._environment["LLM_USER_PATH"] = str(self.home)
        return self._command(INSTALLED / "python/bin/llm", *arguments)

    def codex(self, *arguments):
        usual = ["exec", "--skip-git-repo-check", "--sandbox=workspace-write"]
        return self._command(self._set_up_codex(), *usual, *arguments)

    def codex_server(self):
        """Starts Codex as its own terminal and editors do, to be told what to do in JSON-RPC."""
        return self._start([self._set_up_codex(), "app-server"])

    def _set_up_codex(self):
        (self.home / ".codex").mkdir(exist_ok=True)
        (self.home / ".codex/config.toml").write_text(QUIET_CODEX + self._documented("Codex CLI"))
        return INSTALLED / "node_modules/.bin/codex"

    def _documented(self, heading):
        """Returns the first block of code under the heading, with this test's address and token."""
        page = (ROOT / "docs/gateway.md").read_text()
        lines = re.search(rf"## {re.escape(heading)}\n.*?```\w+\n(.*?)```", page, re.DOTALL)[1]
        lines = lines.replace(DOCUMENTED_SERVER, self.relay.url)
        return lines.replace(DOCUMENTED_TOKEN, self._token)

    def _command(self, *command):
        program = self._start(command, stderr=subprocess.STDOUT)
        program.close_input()  # Or it would wait for more of its prompt.
        return program

    def _start(self, command, **options):
        program = Program(command, cwd=self.folder, env=self._environment, **options)
        self._cleanup.callback(program.kill)
        return program
