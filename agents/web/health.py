"""Whether this worker can serve, and which part fails if it cannot."""

import shutil
from dataclasses import dataclass

import anyio
from django.conf import settings
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from agents import db
from agents.errors import Problem
from agents.models import Install
from agents.runner.lifecycle import current_runner

DATABASE_WAIT_SECONDS = 3
MIN_FREE_BYTES = 1024 * 1024


@dataclass
class _Probe:
    # This is how many outages there had been when a write last worked.
    outages_outlived: int = 0


_probe = _Probe()


@require_safe
async def healthz(request: HttpRequest) -> JsonResponse:
    """Answers a load balancer. Without Redis a worker still serves, so that alone is no 503."""
    return _report(await _check_parts(), tolerated={"redis"})


@require_safe
async def readyz(request: HttpRequest) -> JsonResponse:
    return _report(await _check_parts(), tolerated=set())


async def _check_parts() -> dict[str, Problem | None]:
    runner = current_runner()
    closing = Problem("shutting_down", "The server is shutting down.")
    parts = {"worker": closing if runner.is_closing else None}
    if not settings.USES_POSTGRESQL:
        is_full = shutil.disk_usage(settings.DATA_DIR).free < MIN_FREE_BYTES
        parts["disk"] = Problem("disk_full", "The data folder's disk is full.") if is_full else None
    parts["database"] = await _check_database()
    if runner.link:
        down = Problem("redis_unavailable", "Redis cannot be reached, so workers poll instead.")
        parts["redis"] = None if runner.link.is_up else down
    return parts


async def _check_database() -> Problem | None:
    fault = "The database cannot be read. Is it running, and migrated?"
    try:
        with anyio.fail_after(DATABASE_WAIT_SECONDS):
            await db.read(Install.objects.exists)
            if (outages := db.outages.count) != _probe.outages_outlived:
                fault = "The database cannot be written. Is its disk full?"
                await db.write(Install.objects.update_or_create, {"probed_at": timezone.now()})
                _probe.outages_outlived = outages
    except (Error, TimeoutError):
        return Problem("database_unavailable", fault)
    return None


def _report(parts: dict[str, Problem | None], tolerated: set[str]) -> JsonResponse:
    states = {name: problem.code if problem else "ok" for name, problem in parts.items()}
    for name, problem in parts.items():
        if problem and name not in tolerated:
            body = {"error": problem.code, "message": problem.message, "parts": states}
            return JsonResponse(body, status=503)
    return JsonResponse({"ok": True, "parts": states})
