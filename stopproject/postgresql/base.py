"""Django's PostgreSQL backend, made to ride out a restart of the server and a frozen worker."""

import select
from contextlib import suppress
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from django.db.utils import DatabaseErrorWrapper
from django.utils.functional import cached_property
from psycopg_pool import PoolTimeout

# A frozen worker's locks are taken from it well before its lease ends.
IDLE_TRANSACTION_SECONDS = 5
LOOK_AFTER_SECONDS = 0.25
POOL_WAIT_SECONDS = 20


class ErrorWrapper(DatabaseErrorWrapper):
    def __exit__(self, kind: Any, error: Any, traceback: Any) -> None:
        """A worker whose transaction was ended has lost its connection, as in any outage."""
        was_ended = kind is psycopg.errors.IdleInTransactionSessionTimeout
        super().__exit__(psycopg.OperationalError if was_ended else kind, error, traceback)


class DatabaseWrapper(base.DatabaseWrapper):
    pool: Any

    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return ErrorWrapper(self)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """Sheds dropped connections at once. The pool's own check sleeps between them."""
        if not self.pool:
            return super().get_new_connection(conn_params)
        self.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        while _was_dropped(connection := _borrow(self.pool, conn_params)):
            connection.close()
            self.pool.putconn(connection)
        return connection

    def close_if_health_check_failed(self) -> None:
        """Django calls this before each query, so a kept connection is checked too."""
        if self.connection and self.autocommit and _was_dropped(self.connection):
            self.connection.close()
            self.close()

    def _configure_connection(self, connection: Any) -> bool:
        connection.execute(
            f"SET idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_SECONDS}s'"
        )
        return bool(super()._configure_connection(connection))  # type: ignore[misc]


def _borrow(pool: Any, conn_params: dict[str, Any]) -> Any:
    """Waits while the pool is busy. While the server is down it fails at once, and says why."""
    pool.open()
    for _ in range(round(POOL_WAIT_SECONDS / LOOK_AFTER_SECONDS)):
        failures = pool.get_stats().get("connections_errors")
        with suppress(PoolTimeout):
            return pool.getconn(LOOK_AFTER_SECONDS)
        if pool.get_stats().get("connections_errors") != failures:
            psycopg.connect(**conn_params).close()
    raise PoolTimeout(f"all {pool.max_size} connections were busy for {POOL_WAIT_SECONDS} s")


def _was_dropped(connection: Any) -> bool:
    """An idle connection has nothing to read but the server's farewell."""
    if connection.closed:
        return True
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))
