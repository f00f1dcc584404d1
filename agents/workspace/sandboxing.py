"""Whether this worker can run code, and if not, what staff should do about it."""

import fcntl
import logging
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from agents.sandbox.assembling import assemble, is_intact
from agents.sandbox.bubblewrap import SandboxError
from agents.sandbox.remedies import EXPLANATIONS, Cause, command_for
from agents.sandbox.runtime import Runtime
from stopproject.logs import about

logger = logging.getLogger(__name__)

RETRY_SECONDS = 15


@dataclass(frozen=True)
class Notice:
    """A notice says why code cannot run. It names the server's paths, so it is for staff alone."""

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
_has_failed_since = False


def runtime() -> Runtime | None:
    """Returns None while no sandbox works. It never waits."""
    return _found if isinstance(_found, Runtime) else None


def notice() -> Notice | None:
    return _found if isinstance(_found, Notice) else None


@contextmanager
def noting_failure() -> Iterator[None]:
    """A machine may come to forbid the sandbox, so a failed start has `check` look again."""
    global _has_failed_since
    try:
        yield
    except SandboxError:
        _has_failed_since = True
        raise


async def check() -> None:
    """Brings `runtime()` up to date. It is cheap to call often: a failed try is seldom repeated."""
    global _retry_at, _has_failed_since
    if settings.SANDBOX == "off":
        _report(Notice(Cause.TURNED_OFF))
    elif _is_being_fetched():
        _retry_at = 0
        _report(Notice(Cause.FETCHING))
    elif time.monotonic() >= _retry_at and (_has_failed_since or not _still_works()):
        _retry_at, _has_failed_since = time.monotonic() + RETRY_SECONDS, False
        _report(await _look())


def _still_works() -> bool:
    return isinstance(_found, Runtime) and is_intact(_found) and not _has_fetch_failed()


async def _look() -> Runtime | Notice:
    script = settings.ASSETS_DIR / "scripts/sandbox"
    if _has_fetch_failed():  # It may have left half a library.
        # The log is only named, since it may hold the password of a package index.
        log = _fetch_file("log")
        detail = f"See {log}." if log.exists() else ""
        return Notice(Cause.NO_LIBRARIES, shlex.quote(str(script)), detail)
    python = _python()
    found = await assemble(python, settings.DATA_DIR / "fonts", hidden=(settings.DATA_DIR,))
    if isinstance(found, Runtime):
        return found
    is_unfetched = settings.SANDBOX == "on" and script.exists() and not _fetch_file("done").exists()
    if found.cause == Cause.NO_LIBRARIES and is_unfetched:
        return Notice(found.cause, shlex.quote(str(script)))
    return Notice(found.cause, command_for(found.cause, python), found.detail)


def _python() -> Path:
    if settings.SANDBOX != "on":
        return Path(settings.SANDBOX)
    fetched = settings.FETCHED_SANDBOX / "bin/python"
    return fetched if _fetch_file("done").exists() else Path(sys.executable)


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


def _has_fetch_failed() -> bool:
    has_begun = settings.SANDBOX == "on" and _fetch_file("lock").exists()
    return has_begun and not (_fetch_file("done").exists() and settings.FETCHED_SANDBOX.exists())


def _report(found: Runtime | Notice) -> None:
    global _found
    before, _found = _found, found
    if found == before:
        return
    if isinstance(found, Runtime):
        logger.info("the sandbox is ready", extra=about("sandbox_ready", python=found.python))
        return
    # Fields would be quoted. In the message, the command ends the line, ready to be copied.
    detail = f" {found.detail!r}" if found.detail else ""
    remedy = f" To mend it, run: {found.command}" if found.command else ""
    logger.log(
        logging.INFO if found.is_expected else logging.WARNING,
        "run_code is not offered. %s",
        found.explanation + detail + remedy,
        extra=about("sandbox_unavailable"),
    )
