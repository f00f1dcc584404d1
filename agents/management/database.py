"""Migrations and database errors, as the commands handle them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import ProgrammingError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from agents import db
from agents.errors import Problem

_SCHEMA_LOCK = int.from_bytes(b"stopproj")


def migrate_quietly(on_begin: Callable[[], object] = lambda: None) -> None:
    """`on_begin` is called only if there is something to migrate."""
    with sole_use_of_schema():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            on_begin()
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


@contextmanager
def sole_use_of_schema() -> Iterator[None]:
    """Commands that start together take turns, on whichever machines they are."""
    with in_words(), FileLock(Path(settings.DATA_DIR, "migrate.lock")):
        if not settings.USES_POSTGRESQL:
            yield
            return
        with connection.cursor() as cursor:
            cursor.execute("SHOW server_encoding")
            if cursor.fetchone() != ("UTF8",):
                raise CommandError("The database in DATABASE_URL must have the encoding UTF8.")
            cursor.execute("SELECT pg_advisory_lock(%s)", [_SCHEMA_LOCK])
            cursor.execute("SET idle_in_transaction_session_timeout = 0")
        try:
            yield
        finally:
            connection.connection.close()  # This ends the lock and the setting; a pool would not.
            connection.close()


@contextmanager
def in_words() -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise CommandError(problem.message) from None
    except (*db.OUTAGE, ProgrammingError) as error:  # The last is a bad option, or a missing right.
        which = "in DATABASE_URL" if settings.USES_POSTGRESQL else f"in {settings.DATA_DIR}"
        raise CommandError(f"The database {which} cannot be used: {error}") from None
