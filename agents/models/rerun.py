"""Who had a turn answered again, and how."""

from django.db import models

MAX_RERUNS = 20


class Rerun(models.TextChoices):
    EDITED = "edited"
    REGENERATED = "regenerated"
    RETRIED = "retried"
    CONTINUED = "continued"
    WRAPPED_UP = "wrapped_up"

    def by(self, username: str, after: list[dict[str, str]] | None = None) -> list[dict[str, str]]:
        """Returns a run's `reruns`. The first is always kept, since it made the version."""
        first, *later = [*(after or []), {"action": self.value, "by": username}]
        return [first, *later[1 - MAX_RERUNS :]]
