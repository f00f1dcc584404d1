"""The servers that tools call."""

import shlex
from typing import TypeVar

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import DataError, models
from django.utils.translation import gettext_lazy as _

from agents.errors import RunFailure, not_found
from agents.models import encryption
from agents.models.service import KeyedService, validate_base_url
from agents.models.sign_in import SignInSettings
from agents.models.worded import WordedModel
from agents.tools.mcp_address import DEFAULT_TIMEOUT_SECONDS, MAX_TIMEOUTS, McpAddress
from agents.tools.mcp_masking import masked, masked_command
from agents.wording import Wording

MCP_PREFIX = "mcp:"
LONGEST_TIMEOUT_SECONDS = 24 * 60 * 60


C = TypeVar("C", bound="Connector")


class ConnectorQuerySet(models.QuerySet[C]):
    def find(self, pk: object) -> C:
        try:
            return self.get(pk=pk)
        except (ObjectDoesNotExist, ValidationError, ValueError, DataError):
            raise not_found("connector") from None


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

    def forget_checks(self) -> None:
        """What was seen under other settings says nothing of these."""
        self.state, self.checked_at = self.State.UNCHECKED, None
        self.last_error, self.last_error_at = "", None


class SearchService(KeyedService, Connector):
    """What `web_search` asks."""

    class Kind(models.TextChoices):
        SEARXNG = "searxng", "SearXNG"
        PERPLEXITY = "perplexity", "Perplexity"

    kind = models.CharField(max_length=20, choices=Kind)

    objects = ConnectorQuerySet["SearchService"].as_manager()

    tool_name = "web_search"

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

    objects = ConnectorQuerySet["McpServer"].as_manager()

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

    @property
    def shown_command(self) -> str:
        return masked_command(self.command)

    @property
    def shown_url(self) -> str:
        return masked(self.url)

    @property
    def secret_names(self) -> list[str]:
        try:
            return [*encryption.decrypt_mapping(self.encrypted_secrets)]
        except RunFailure:  # A check says that they must be entered again.
            return []

    @property
    def left_out(self) -> list[tuple[str, Wording]]:
        return [(each["name"], Wording.from_json(each["reason"])) for each in self.left_out_tools]

    def set_secrets(self, secrets: dict[str, str]) -> None:
        self.encrypted_secrets = encryption.encrypt_mapping(secrets)

    def address(self) -> McpAddress:
        secrets = encryption.decrypt_mapping(self.encrypted_secrets)
        command = tuple(shlex.split(self.command))
        return McpAddress(self.pk, command, self.url, secrets, self.is_shared, self.timeout)
