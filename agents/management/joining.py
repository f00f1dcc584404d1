"""The checks that a worker passes before it serves beside others."""

import logging
from uuid import UUID

from django.conf import settings
from django.core.management import CommandError

from agents.models import Install
from agents.models.encryption import secret_digest
from agents.runner import workers
from stopproject.logs import about

logger = logging.getLogger(__name__)


def join_install(worker: UUID) -> None:
    """Refuses to serve beside workers that this one could not work with. One joins at a time."""
    workers.end_leases_of_dead_neighbours()
    digest = secret_digest()
    if other := workers.with_lease().exclude(secret_digest=digest).first():
        raise CommandError(
            f"A worker on {other.host} uses this database with another secret, so the two could "
            "not share sessions or keys. Give every machine the same STOPPROJECT_SECRET_KEY: "
            "the first one's is in secret.key, in its data folder."
        )
    if not settings.REDIS_URL and (other := workers.with_lease().first()):
        raise CommandError(
            f"A worker on {other.host} already uses this database, and several need PostgreSQL "
            "and Redis. Set REDIS_URL on each, or if that one has died, wait for its lease to end."
        )
    if Install.load().secret_digest not in {"", digest}:
        logger.warning(
            "the secret has changed, so stored keys must be entered again",
            extra=about("secret_changed"),
        )
    Install.objects.update(secret_digest=digest)
    if settings.USES_POSTGRESQL:
        workers.renew_lease(worker)
