from django.db import models

from agents.models.run import Run
from agents.models.step import Step


class Piece(models.Model):
    """What a live call wrote in one second. A call's pieces go when it is saved whole."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    step = models.ForeignKey(Step, models.CASCADE, related_name="+")
    # Each part has its offset, so a piece that was saved twice does no harm.
    text = models.TextField(blank=True)
    text_offset = models.PositiveIntegerField()
    reasoning = models.TextField(blank=True)
    reasoning_offset = models.PositiveIntegerField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.text[:50]
