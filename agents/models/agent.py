from typing import Any, Self

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.errors import Refusal, not_found
from agents.models.base import FindingQuerySet, as_key, between
from agents.models.provider import Provider
from agents.models.provider_model import Effort
from agents.models.spending import cost_limit, token_limit

MAX_INSTRUCTIONS_LENGTH = 200_000
MAX_ROUNDS = 200
MAX_DEPTH = 32
MAX_SECONDS = 30 * 86_400
MAX_STARTERS = 4
MAX_STARTER_LENGTH = 200

# The agent that answers when a client of /v1 names an offered model. It has no instructions or
# tools, and is in no list.
BARE_AGENT_ID = "_model_"

_BARE = models.Q(pk=BARE_AGENT_ID)
_OF_TEAM = models.Q(owner=None, is_orphaned=False, is_trial=False) & ~_BARE


class Partial(models.TextChoices):
    """What becomes of an answer that a stop cut short."""

    KEEP = "keep", _("Keep the partial answer")
    DISCARD = "discard", _("Discard the partial answer")


class AgentQuerySet(FindingQuerySet["Agent"]):
    def of_team(self) -> Self:
        return self.filter(_OF_TEAM)

    def of_members(self) -> Self:
        return self.filter(is_trial=False).exclude(_OF_TEAM | _BARE)

    def usable_by(self, user: User, *, with_trials: bool = False) -> Self:
        """A member's agent rests while its maker is deactivated."""
        has_maker = models.Q(owner=None) | models.Q(owner__is_active=True)
        return self.open_to(user, with_trials=with_trials).filter(has_maker, is_retired=False)

    def open_to(self, user: User, *, with_trials: bool = False) -> Self:
        """Selects the agents that the user may see, retired ones too, for their chats' sake.

        Staff have all of the team's, and a member's only if it is shared with them.
        `with_trials` adds those that are in no list: the user's trials, and the bare agent.
        """
        through_groups = Agent.groups.through.objects.filter(group__user=user).values("agent")
        by_name = Agent.people.through.objects.filter(user=user).values("agent")
        allowed = _OF_TEAM if user.is_staff else _OF_TEAM & models.Q(is_restricted=False)
        allowed |= models.Q(owner=user, is_trial=False)
        allowed |= models.Q(pk__in=through_groups) | models.Q(pk__in=by_name)
        if with_trials:
            allowed |= _BARE
            allowed |= models.Q(tried_by=user) if user.is_staff else models.Q(owner=user)
        return self.filter(allowed)

    def editable_by(self, user: User) -> Self:
        own = models.Q(owner=user, is_trial=False)
        return self.filter(own | _OF_TEAM if user.is_staff else own)

    def overseen_by(self, user: User) -> Self:
        """Selects the agents whose settings the user may read."""
        return self.filter(~_BARE, is_trial=False) if user.is_staff else self.editable_by(user)


class Agent(models.Model):
    id = models.SlugField(primary_key=True, max_length=50)
    name = models.CharField(max_length=100)
    description = models.CharField(
        max_length=300, blank=True, help_text=_("Shown when a chat is still empty.")
    )
    instructions = models.TextField(max_length=MAX_INSTRUCTIONS_LENGTH, blank=True)
    # Texts that an empty chat offers as a first message.
    starters = models.JSONField(default=list, db_default=[], blank=True)
    provider = models.ForeignKey(
        Provider, models.PROTECT, null=True, blank=True, help_text=_("Empty: the default provider.")
    )
    model = models.CharField(
        max_length=200,
        blank=True,
        help_text=_("With a name, it always uses that model. Empty lets people pick."),
    )
    effort = models.CharField(
        _("reasoning effort"),
        max_length=10,
        choices=Effort,
        blank=True,
        help_text=_("For a model that reasons. Empty: the model's own."),
    )
    temperature = models.FloatField(null=True, blank=True, validators=between(0, 2))
    top_p = models.FloatField(_("top-p"), null=True, blank=True, validators=between(0, 1))
    max_output_tokens = models.PositiveIntegerField(
        _("longest reply, in tokens"), null=True, blank=True, validators=between(1, 10_000_000)
    )
    # Names of Python tools, `mcp:ID` for all the tools of an MCP server, and `mcp:ID:TOOL` for one.
    tools = models.JSONField(default=list, blank=True)
    # Calls of these, among its `tools`, wait for the user's approval.
    approvals = models.JSONField(default=list, blank=True)
    asks_before_acting = models.BooleanField(
        _("ask first for every tool that is not read-only"), default=False, db_default=False
    )
    delegates = models.ManyToManyField("self", symmetrical=False, blank=True)
    groups = models.ManyToManyField(
        Group, blank=True, help_text=_("With none ticked, everybody may use it. Staff always may.")
    )
    # Set with `groups`, and apart from it so that deleting the last group lets nobody in.
    is_restricted = models.BooleanField(default=False, editable=False)
    # The member who made it. Null: it is the team's, unless it is orphaned.
    owner = models.ForeignKey(
        User, models.SET_NULL, null=True, editable=False, related_name="own_agents"
    )
    # A member's agent is for its maker, these people, and its `groups`.
    people = models.ManyToManyField(User, editable=False, related_name="shared_agents")
    max_rounds = models.PositiveSmallIntegerField(
        _("most model calls"),
        default=20,
        validators=between(1, MAX_ROUNDS),
        help_text=_("For one question. The last call is told to use no tools."),
    )
    max_depth = models.PositiveSmallIntegerField(
        _("deepest delegation"),
        default=4,
        validators=between(0, MAX_DEPTH),
        help_text=_("How many levels of agents may work below this one."),
    )
    # These three are for a run of this agent's, with all its nested agents.
    max_tokens = token_limit(_("most tokens"), help_text=_("In and out, nested agents included."))
    max_cost = cost_limit(_("most cost"), help_text=_("A model with no price counts as free."))
    max_seconds = models.FloatField(
        _("most seconds"), null=True, blank=True, validators=between(0.001, MAX_SECONDS)
    )
    has_firm_limits = models.BooleanField(
        _("firm limits"),
        default=False,
        db_default=False,
        help_text=_("Near a limit, people can then wrap up or stop, but not go on past it."),
    )
    on_stop = models.CharField(
        max_length=10,
        choices=Partial,
        blank=True,
        help_text=_("Empty: the composer's Stop keeps it, and the agent list's discards it."),
    )
    # A retired agent takes no new work. Its chats, settings and documents are kept.
    is_retired = models.BooleanField("retired", default=False, editable=False)
    # Staff retired this member's agent, so its maker cannot bring it back.
    is_blocked = models.BooleanField(default=False, db_default=False, editable=False)
    # Its maker has been deleted. It stays, retired, for as long as chats hold its work.
    is_orphaned = models.BooleanField(default=False, db_default=False, editable=False)
    # A trial holds what is in somebody's editor. It answers only them, and is in no list.
    is_trial = models.BooleanField(default=False, db_default=False, editable=False)
    tried_by = models.ForeignKey(User, models.SET_NULL, null=True, editable=False, related_name="+")
    trial_of = models.ForeignKey(
        "self", models.SET_NULL, null=True, editable=False, related_name="trials"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = AgentQuerySet.as_manager()

    class Meta:
        ordering = ["created_at"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        # A worker of an earlier release knows no owners, and would open it to everybody.
        self.is_restricted = self.is_restricted or not self.is_of_team
        super().save(*args, **kwargs)

    def clean(self) -> None:
        if self._state.adding and self.is_bare:
            raise ValidationError({"id": _("That id is reserved. Choose another.")})

    def is_usable_by(self, user: User) -> bool:
        if not self.is_bare and (self.is_restricted or not self.is_of_team):
            return Agent.objects.usable_by(user, with_trials=True).filter(pk=self.pk).exists()
        return not self.is_retired

    @property
    def is_of_team(self) -> bool:
        return not (self.owner_id or self.is_orphaned or self.is_trial or self.is_bare)

    @property
    def is_bare(self) -> bool:
        return self.pk == BARE_AGENT_ID

    @property
    def name_with_maker(self) -> str:
        """Members' agents may share a name with each other, and with the team's."""
        return f"{self.name} ({self.owner.username})" if self.owner else self.name

    @property
    def effective_provider(self) -> Provider | None:
        return self.provider or Provider.objects.default()

    @property
    def fixes_model(self) -> bool:
        return bool(self.model)

    @property
    def sampling(self) -> dict[str, float]:
        chosen = {
            "temperature": self.temperature,
            "top_p": self.top_p,
            "max_tokens": self.max_output_tokens,
        }
        return {name: value for name, value in chosen.items() if value is not None}


def usable_agent(user: User, pk: str) -> Agent:
    """Finds an agent that the user may use. A retired one is refused as such, not as missing."""
    if agent := Agent.objects.usable_by(user).filter(pk=as_key(pk, "agent")).first():
        return agent
    refuse_if_retired(user, pk)
    raise not_found("agent")


def refuse_if_retired(user: User, pk: str) -> None:
    if Agent.objects.open_to(user).filter(pk=pk, is_retired=True).exists():
        message = _("This agent has been retired. Start a chat with another one.")
        raise Refusal(409, "agent_retired", str(message))
