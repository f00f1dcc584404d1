from django.contrib.auth.models import Group
from django.db import models

from agents.models.tool_names import MAX_NAME_LENGTH


class OpenTool(models.Model):
    """A tool, or a whole MCP server, that staff let members give to their agents and chats."""

    name = models.CharField(max_length=MAX_NAME_LENGTH, unique=True)
    groups = models.ManyToManyField(Group, blank=True)
    # Set with `groups`, and apart from it so that deleting the last group lets nobody in.
    is_restricted = models.BooleanField(default=False, editable=False)
    always_asks = models.BooleanField(default=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
