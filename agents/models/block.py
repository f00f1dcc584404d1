from django.db import models
from django.utils import timezone


class Block(models.Model):
    """A person's stop of a client's loop, whose further steps are refused until it is lifted."""

    loop_id = models.UUIDField(primary_key=True)
    # The loop's latest run, which the stop cut off or found waiting for its client.
    run = models.OneToOneField("Run", models.CASCADE, related_name="+")
    # A username, so that it outlives the person.
    by = models.CharField(max_length=150)
    # Set if staff stopped a loop in which they take no part. Only staff can then lift it.
    is_by_staff = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Block by {self.by}"
