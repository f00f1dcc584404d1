import asyncio
import gc
import logging
import resource
import socket
import ssl
import tempfile
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection
from django.urls import reverse
from django.utils.module_loading import import_string

from agents.api.body_limits import body_limit_for
from agents.errors import Problem
from agents.llm.certificates import with_private_authorities
from agents.llm.connection import warm_up
from agents.loop.toolbox import python_tools
from agents.management.database import migrate_quietly, sole_use_of_schema
from agents.management.joining import join_install
from agents.notifications import delivering
from agents.runner.lifecycle import service
from agents.runner.upkeep import add_chore
from agents.transfer.importing_in_parts import resume_imports
from agents.web.first_run import first_run_path
from stopproject.server import StopprojectServer, reactor
from stopproject.supervisor import Supervised, Supervisor

LOOPBACK = {"127.0.0.1", "::1", "localhost"}
EVERY_ADDRESS = {"0.0.0.0", "::"}  # noqa: S104
# Twisted's default of 50 drops connections when a hundred arrive together.
BACKLOG = 1024
MAX_WORKERS = 64
# Each live run holds at least two sockets, and the usual limit is 1,024.
OPEN_FILES = 65_536


class Command(BaseCommand):
    help = "Prepares the data folder, migrates, and serves the app."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 admits other machines.")
        parser.add_argument("--port", type=int, default=8000, help="0 picks a free port.")
        parser.add_argument(
            "--workers", type=int, default=1, help="Processes. Several need PostgreSQL and Redis."
        )
        parser.add_argument("--listener", type=int, help=SUPPRESS)  # The supervisor sets it.

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        self.check_options(port, workers)
        if host not in LOOPBACK and not settings.PUBLIC_URL:
            # Teammates may know this machine by any name, and no link is built from Host.
            settings.ALLOWED_HOSTS = ["*"]
        try:
            python_tools()
        except Problem as problem:
            raise CommandError(
                f"A tool cannot be loaded. Check STOPPROJECT_TOOLS: {problem.message}"
            ) from None
        try:
            with_private_authorities(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        except OSError as error:
            raise CommandError(str(error)) from None
        if options["listener"] is not None:
            return serve_as_worker(socket.socket(fileno=options["listener"]))
        migrate_quietly(self.announce_migration)
        listener = listen(host, port)  # This comes first, so that a busy port leaves no lease.
        with sole_use_of_schema():
            join_install(service.runner.worker)
            setup_path = first_run_path()
        connection.close()
        port = listener.getsockname()[1]
        if workers == 1:
            build_server(listener, lambda: self.announce(host, port, setup_path)).run()
        else:
            supervise(listener, host, workers, lambda: self.announce(host, port, setup_path))

    def check_options(self, port: int, workers: int) -> None:
        if not 0 <= port <= 65535:
            raise CommandError("--port must be between 0 and 65535.")
        if not 1 <= workers <= MAX_WORKERS:
            raise CommandError(f"--workers must be between 1 and {MAX_WORKERS}.")
        needed = {"DATABASE_URL": settings.USES_POSTGRESQL, "REDIS_URL": settings.REDIS_URL}
        if workers > 1 and (missing := [name for name, value in needed.items() if not value]):
            raise CommandError(
                f"Several workers need PostgreSQL and Redis. Set {' and '.join(missing)}."
            )

    def announce_migration(self) -> None:
        self.stdout.write("Preparing the database. The server starts when that is done.")
        self.stdout.flush()

    def announce(self, host: str, port: int, setup_path: str | None) -> None:
        shown_host = "127.0.0.1" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        local_url = f"http://{shown_host}:{port}"
        lines = [f"stopproject is running at {local_url}", f"Data folder: {settings.DATA_DIR}"]
        if settings.PUBLIC_URL:
            lines.append(f"Public address: {settings.PUBLIC_URL}")
        elif host in EVERY_ADDRESS:
            lines.append(f"Teammates can use http://{socket.gethostname()}:{port}, or its IP.")
        if setup_path:
            lines += ["", "Create the admin with this one-time link:"]
            lines.append(f"  {settings.PUBLIC_URL or local_url}{setup_path}")
        self.stdout.write("\n".join(lines) + "\n")
        self.stdout.flush()


def listen(host: str, port: int) -> socket.socket:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most if most > 0 else OPEN_FILES, most))
    try:
        return socket.create_server(
            ("127.0.0.1" if host == "localhost" else host, port),
            family=socket.AF_INET6 if ":" in host else socket.AF_INET,
            backlog=BACKLOG,
            dualstack_ipv6=host == "::",
        )
    except (OSError, ValueError) as error:
        raise CommandError(f"{error}. Choose another --host or --port.") from None


def build_server(listener: socket.socket, on_ready: Callable[[], None]) -> StopprojectServer:
    warm_up()
    reverse("home")  # This imports every view now, rather than during the first request.
    add_chore(resume_imports, seconds_between=2)
    delivering.add_chores()
    service.runner.keeps_clients_in_drain = True
    server = StopprojectServer(
        application=import_string(settings.ASGI_APPLICATION),
        listener=listener,
        limit_for=body_limit_for,
        websocket_max_message_size=settings.SMALL_BODY_BYTES,
        on_listening=lambda _: service.open().add_done_callback(lambda _: on_ready()),
    )
    service.runner.step_aside = server.leave_port_to_others
    logging.getLogger("daphne.server").setLevel(logging.WARNING)  # announce() says it all.
    gc.set_threshold(5000)  # With the start's 50,000, one collection would hold up a Stop.
    gc.collect()
    gc.freeze()  # Otherwise each full collection would pause every stream to scan the modules.
    return server


def supervise(listener: socket.socket, host: str, count: int, on_ready: Callable[[], None]) -> None:
    connection.close_pool()  # type: ignore[attr-defined]
    with listener, tempfile.TemporaryDirectory() as metrics_folder:
        supervisor = Supervisor(listener, ["serve", "--host", host], metrics_folder)
        if not asyncio.run(supervisor.run(count, on_ready)):
            raise CommandError("A worker could not start. Its own words are above.")


def serve_as_worker(listener: socket.socket) -> None:
    supervised = Supervised()
    server = build_server(listener, lambda: supervised.report_ready(dismiss))

    def dismiss() -> None:
        if not service.runner.is_closing:
            server.stop()

    def step_aside() -> None:
        # When all shut down together they keep the port, so that Stop works to the last.
        if not supervised.is_dismissed:
            server.leave_port_to_others()

    reactor.addSystemEventTrigger("before", "shutdown", step_aside)
    server.run()
