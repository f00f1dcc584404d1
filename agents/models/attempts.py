from django.db import models


class Attempts(models.Model):
    """How often something has lately been tried, such as signing in under one name."""

    # A keyed hash, since people type passwords into the username field.
    key = models.CharField(max_length=64, primary_key=True)
    count = models.IntegerField(default=0)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        verbose_name_plural = "attempts"

    def __str__(self) -> str:
        return f"{self.count} attempts"
