from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class AuditEntry(models.Model):
    """Something that staff did to other people's work. It holds names, so that it outlives them."""

    class Action(models.TextChoices):
        STOP_RUN = "stop_run", _("Stopped a run")
        STOP_USER = "stop_user", _("Stopped a person")
        STOP_AGENT = "stop_agent", _("Stopped an agent")
        STOP_PROVIDER = "stop_provider", _("Stopped a provider")
        STOP_ALL = "stop_all", _("Stopped everything")
        PAUSE = "pause", _("Paused new work")
        RESUME = "resume", _("Resumed new work")
        SET_ALLOWANCE = "set_allowance", _("Set an allowance")
        REMOVE_ALLOWANCE = "remove_allowance", _("Removed an allowance")

    at = models.DateTimeField(default=timezone.now)
    by = models.CharField(max_length=150)
    action = models.CharField(max_length=20, choices=Action)
    target = models.TextField(blank=True)
    run_ids = models.JSONField(default=list)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return f"{self.by}: {self.get_action_display()}"
