"""What the processes of one install share, apart from people's data."""

from django.db import models

from agents.models.base import UUIDModel


class Install(models.Model):
    """The one row of install-wide state."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    # Empty once the first admin has been made.
    first_run_token = models.CharField(max_length=100, blank=True)
    # This identifies the secret that was last served with, so a backup can tell if it has another.
    secret_digest = models.CharField(max_length=64, blank=True)
    is_paused = models.BooleanField(default=False)
    # Written to learn whether the database takes writes again.
    probed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return "This install"

    @classmethod
    def load(cls) -> "Install":
        return cls.objects.get_or_create(pk=1)[0]


class Worker(UUIDModel):
    """A process's lease, on PostgreSQL. Once it has run out, others close out its runs."""

    host = models.CharField(max_length=255)
    # By the database's clock, since machines' own may differ.
    lease_until = models.DateTimeField()
    secret_digest = models.CharField(max_length=64)
    # Set once it is shutting down, and so takes over no run.
    is_closing = models.BooleanField(default=False, db_default=False)

    def __str__(self) -> str:
        return f"Worker {str(self.pk)[:8]} on {self.host}"
