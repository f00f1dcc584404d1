"""Whether a worker is alive.

Each holds a file lock, which the system frees when it dies, so its own machine knows at once. On
PostgreSQL each also renews a lease, by which other machines know, and which a frozen one loses.
"""

import socket
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from filelock import FileLock, Timeout

from agents.models import Worker
from agents.models.encryption import secret_digest
from agents.models.run import NOBODY

FORGOTTEN_AFTER = timedelta(days=1)


@contextmanager
def alive(worker: UUID) -> Iterator[None]:
    """Holds the worker's file lock, and raises Timeout if another process has it."""
    path = _lock_of(worker)
    with FileLock(path, blocking=False):
        yield
    path.unlink(missing_ok=True)


def is_alive(worker: UUID) -> bool:
    """Says whether the worker is a living process on this data folder."""
    try:
        with alive(worker):
            return False
    except Timeout:
        return True


def on_this_folder() -> list[UUID]:
    known = (UUID(path.stem) for path in _lock_of("*").parent.glob("*.lock"))
    return list(filter(is_alive, known))


def renew_lease(worker: UUID, *, is_closing: bool = False) -> None:
    """Renews NOBODY's lease too, or an earlier release's worker would take its runs for lost."""
    until = Now() + timedelta(seconds=settings.LEASE_SECONDS)
    held = Worker.objects.filter(pk__in=[worker, NOBODY])
    if held.update(lease_until=until, is_closing=is_closing) < 2:
        Worker.objects.filter(lease_until__lt=Now() - FORGOTTEN_AFTER).delete()
        hosts = {worker: socket.gethostname(), NOBODY: ""}
        lease = {"lease_until": until, "is_closing": is_closing, "secret_digest": secret_digest()}
        rows = [Worker(pk=pk, host=host, **lease) for pk, host in hosts.items()]
        Worker.objects.bulk_create(rows, ignore_conflicts=True)


def give_up_lease(worker: UUID) -> None:
    Worker.objects.filter(pk=worker).delete()


def with_lease() -> QuerySet[Worker]:
    return Worker.objects.filter(lease_until__gt=Now()).exclude(pk=NOBODY)


def does_another_stay(worker: UUID) -> bool:
    """Says whether there is a worker besides this one that is not shutting down."""
    return with_lease().filter(is_closing=False).exclude(pk=worker).exists()


def lost_among(workers: Collection[UUID]) -> set[UUID]:
    if not workers:
        return set()
    end_leases_of_dead_neighbours()
    leases = Worker.objects.filter(pk__in=workers).annotate(is_held=Q(lease_until__gt=Now()))
    is_held = dict(leases.values_list("pk", "is_held"))
    return {w for w in workers if not (is_held[w] if w in is_held else is_alive(w))}


def end_leases_of_dead_neighbours() -> None:
    for worker in with_lease().filter(host=socket.gethostname()).values_list("pk", flat=True):
        if _lock_of(worker).exists() and not is_alive(worker):
            give_up_lease(worker)


def _lock_of(worker: UUID | str) -> Path:
    return Path(settings.DATA_DIR, "workers", f"{worker}.lock")
