from django.db import models

from agents.models.provider import Provider
from agents.models.run import Run


class Ticket(models.Model):
    """A model call's slot at a provider that has a concurrency limit, or its place in the queue."""

    provider = models.ForeignKey(Provider, models.CASCADE)
    run = models.ForeignKey(Run, models.CASCADE)
    # The round in which it is served. A person has one ticket in each.
    round = models.PositiveIntegerField()
    # Within a round, those who had nothing else waiting or running go first.
    is_repeat = models.BooleanField()
    has_slot = models.BooleanField(default=False)

    class Meta:
        ordering = ["round", "is_repeat", "id"]

    def __str__(self) -> str:
        return f"Ticket {self.pk}"
