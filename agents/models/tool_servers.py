"""The servers that tools call."""

import shlex

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from agents.models import encryption
from agents.models.service import KeyedService, validate_base_url
from agents.models.sign_in import SignInSettings
from agents.tools.mcp_address import DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUTS, McpAddress

MCP_PREFIX = "mcp:"
LONGEST_TIMEOUT_SECONDS = 24 * 60 * 60


class SearchService(KeyedService):
    """What `web_search` asks."""

    class Kind(models.TextChoices):
        SEARXNG = "searxng", "SearXNG"
        PERPLEXITY = "perplexity", "Perplexity"

    kind = models.CharField(max_length=20, choices=Kind)

    def __str__(self) -> str:
        return self.get_kind_display()


class McpServer(SignInSettings):
    id = models.SlugField(primary_key=True, max_length=24, help_text="Prefixes its tools' names.")
    command = models.CharField(
        max_length=2000, blank=True, help_text="For stdio. It runs on the server, with no shell."
    )
    url = models.CharField(
        "URL",
        max_length=500,
        blank=True,
        validators=[validate_base_url],
        help_text="For streamable HTTP.",
    )
    encrypted_secrets = models.TextField(blank=True, editable=False)
    needs_approval = models.BooleanField(
        default=False, help_text="Every call waits for its user, whichever agent makes it."
    )
    is_shared = models.BooleanField(
        "shared",
        default=False,
        help_text="For a command that must run only once. All chats then use one process, which "
        "Stop kills only if no other call is using it. Otherwise each chat has its own.",
    )
    timeout = models.PositiveIntegerField(
        default=DEFAULT_TIMEOUT_SECONDS,
        db_default=DEFAULT_TIMEOUT_SECONDS,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(LONGEST_TIMEOUT_SECONDS)],
        help_text="Seconds that a call may go without a result or a report of progress. With "
        f"progress, it may take {MAX_TIMEOUTS} times as long in all.",
    )

    class Meta:
        verbose_name = "MCP server"
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(command="") ^ models.Q(url=""),
                name="mcp_server_has_one_transport",
                violation_error_message="Give either a command or a URL.",
            )
        ]

    def __str__(self) -> str:
        return self.pk

    def clean(self) -> None:
        try:
            shlex.split(self.command)
        except ValueError as error:
            raise ValidationError({"command": f"{error}."}) from None

    @property
    def tool_name(self) -> str:
        """What stands for all of its tools in an agent's list."""
        return f"{MCP_PREFIX}{self.pk}"

    def set_secrets(self, secrets: dict[str, str]) -> None:
        self.encrypted_secrets = encryption.encrypt_mapping(secrets)

    def address(self) -> McpAddress:
        secrets = encryption.decrypt_mapping(self.encrypted_secrets)
        command = tuple(shlex.split(self.command))
        return McpAddress(self.pk, command, self.url, secrets, self.is_shared, self.timeout)
