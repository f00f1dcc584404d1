"""Throwaway PostgreSQL and Redis servers on loopback. The benchmarks use them too."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg

from tests.support.waiting import PATIENCE, eventually

ROOT = Path(__file__).resolve().parents[2]


def find_program(*names):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [os.environ["PATH"], *debian, "/usr/sbin", ROOT / ".tools/services/bin"]
    found = (shutil.which(name, path=os.pathsep.join(map(str, folders))) for name in names)
    return next(filter(None, found), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def accepts_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Service:
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp())
        self.process = None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.prepare()
        self.start()

    def prepare(self):
        pass

    def is_ready(self):
        return accepts_connections(self.port)

    def start(self):
        if self.process:
            return
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command(), cwd=self.folder, user=self.user, stdout=output, stderr=output
            )
        eventually(lambda: self.is_ready() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def stop(self, how=signal.SIGINT):
        if self.process:
            self.process.send_signal(signal.SIGCONT)
            self.process.send_signal(how)
            self.process.wait(PATIENCE)
            self.process = None

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Service):
    def __init__(self, *, is_durable=False):
        self.is_durable = is_durable
        super().__init__()
        self.url = self.new_database("stopproject")

    def prepare(self):
        options = ["--auth=trust", "--username=test", "--encoding=UTF8", "--locale=C", "--no-sync"]
        initdb = [Path(self.program).with_name("initdb"), *options, self.folder / "data"]
        subprocess.run(initdb, cwd=self.folder, user=self.user, check=True, capture_output=True)

    @property
    def program(self):
        return find_program("postgres")

    def command(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self.program, "-D", "data", *options, *([] if self.is_durable else ["-F"])]

    def url_of(self, name):
        return f"postgresql://test:pg-secret@127.0.0.1:{self.port}/{name}"

    def execute(self, sql):
        with psycopg.connect(self.url_of("postgres"), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else True

    def new_database(self, name, options=""):
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url_of(name)

    def is_ready(self):
        with suppress(psycopg.OperationalError):
            return self.execute("SELECT 1")


class Redis(Service):
    user = None

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def command(self):
        program = find_program("redis-server", "valkey-server")
        return [program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
