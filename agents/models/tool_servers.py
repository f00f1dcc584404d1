"""The servers that tools call."""

import shlex

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.models import encryption
from agents.models.service import KeyedService, validate_base_url
from agents.models.sign_in import SignInSettings
from agents.models.worded import WordedModel
from agents.tools.mcp_address import DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUTS, McpAddress

MCP_PREFIX = "mcp:"
LONGEST_TIMEOUT_SECONDS = 24 * 60 * 60


class Connector(WordedModel):
    """How a server fared when it was last checked or used. Every worker shows the same."""

    class State(models.TextChoices):
        UNCHECKED = "unchecked", _("Not checked yet")
        WORKING = "working", _("Working")
        FAILING = "failing", _("Not working")
        NEEDS_SIGN_IN = "needs_sign_in", _("Needs a sign-in")

    state = models.CharField(
        max_length=20,
        choices=State,
        default=State.UNCHECKED,
        db_default=State.UNCHECKED,
        editable=False,
    )
    checked_at = models.DateTimeField(null=True, editable=False)
    # It outlasts a recovery, so that a fault which comes and goes can still be read.
    last_error = models.TextField(blank=True, default="", db_default="", editable=False)
    last_error_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True


class SearchService(KeyedService, Connector):
    """What `web_search` asks."""

    class Kind(models.TextChoices):
        SEARXNG = "searxng", "SearXNG"
        PERPLEXITY = "perplexity", "Perplexity"

    kind = models.CharField(max_length=20, choices=Kind)

    def __str__(self) -> str:
        return self.get_kind_display()


class McpServer(Connector, SignInSettings):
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
    # Its last listing. Each has `name`, as the server spells it, `title`, `description` and
    # `read_only`.
    listed_tools = models.JSONField(default=list, db_default=[], editable=False)
    # The tools of that listing that cannot be offered. Each has `name`, and a Wording as `reason`.
    left_out_tools = models.JSONField(default=list, db_default=[], editable=False)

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
