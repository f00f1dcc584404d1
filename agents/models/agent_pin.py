from django.conf import settings
from django.db import models


class AgentPin(models.Model):
    """An agent that one person keeps in their sidebar."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, db_index=False)
    agent = models.ForeignKey("Agent", models.CASCADE, related_name="pins")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["user", "agent"], name="one_agent_pin")]

    def __str__(self) -> str:
        return f"{self.user}: {self.agent_id}"
