"""Whether this worker can run code, and if not, what staff should do about it."""

import fcntl
import logging
import shlex
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from agents.sandbox.assembling import Obstacle, assemble, is_intact
from agents.sandbox.remedies import EXPLANATIONS, Cause, command_for
from agents.sandbox.runtime import Runtime
from stopproject.logs import about

logger = logging.getLogger(__name__)

RETRY_SECONDS = 15


@dataclass(frozen=True)
class Notice:
    """It names paths and programs of the server, so it is for staff alone."""

    cause: Cause
    command: str = ""
    detail: str = ""

    @property
    def explanation(self) -> str:
        return EXPLANATIONS[self.cause]

    @property
    def is_expected(self) -> bool:
        return self.cause in {Cause.TURNED_OFF, Cause.FETCHING}


_found: Runtime | Notice | None = None
_retry_at = 0.0


def runtime() -> Runtime | None:
    """Returns None while no sandbox works. It never waits."""
    return _found if isinstance(_found, Runtime) else None


def notice() -> Notice | None:
    return _found if isinstance(_found, Notice) else None


async def check() -> None:
    """Brings `runtime()` up to date. It is cheap to call often: a failed try is seldom repeated."""
    global _retry_at
    if settings.SANDBOX == "off":
        _report(Notice(Cause.TURNED_OFF))
    elif _is_being_fetched():
        _retry_at = 0
        _report(Notice(Cause.FETCHING))
    elif time.monotonic() >= _retry_at and not ((working := runtime()) and is_intact(working)):
        _retry_at = time.monotonic() + RETRY_SECONDS
        _report(await _look())


async def _look() -> Runtime | Notice:
    is_fetched = settings.SANDBOX == "on" and _fetch_file("lock").exists()
    if is_fetched:
        python = settings.FETCHED_SANDBOX / "bin/python"
    else:
        python = Path(sys.executable if settings.SANDBOX == "on" else settings.SANDBOX)
    found = await assemble(python, settings.DATA_DIR / "fonts", hidden=(settings.DATA_DIR,))
    if is_fetched and isinstance(found, Runtime) and not _fetch_file("done").exists():
        found = Obstacle(Cause.NO_LIBRARIES)  # A fetch that was cut short may leave half a library.
    if isinstance(found, Runtime):
        return found
    if is_fetched and found.cause == Cause.NO_LIBRARIES:
        script = shlex.quote(str(settings.ASSETS_DIR / "scripts/sandbox"))
        return Notice(found.cause, script, _fetch_error() or found.detail)
    return Notice(found.cause, command_for(found.cause, python), found.detail)


def _fetch_file(kind: str) -> Path:
    """scripts/sandbox keeps a lock, a log and a mark of success beside the environment."""
    return settings.FETCHED_SANDBOX.with_suffix(f".{kind}")


def _is_being_fetched() -> bool:
    if settings.SANDBOX != "on":
        return False
    try:
        with _fetch_file("lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _fetch_error() -> str:
    """Returns only where the log is, since it may name an index with a password."""
    log = _fetch_file("log")
    return f"See {log}." if log.exists() and log.stat().st_size else ""


def _report(found: Runtime | Notice) -> None:
    global _found
    before, _found = _found, found
    if found == before:
        return
    if isinstance(found, Runtime):
        logger.info("the sandbox is ready", extra=about("sandbox_ready", python=found.python))
        return
    # Not as fields, which are quoted: the command ends the line, ready to be copied.
    detail = f" {found.detail!r}" if found.detail else ""
    remedy = f" To mend it, run: {found.command}" if found.command else ""
    logger.log(
        logging.INFO if found.is_expected else logging.WARNING,
        "run_code is not offered. %s",
        found.explanation + detail + remedy,
        extra=about("sandbox_unavailable"),
    )
