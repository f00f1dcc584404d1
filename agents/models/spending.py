"""What people have spent, and what they may."""

from decimal import Decimal
from typing import Annotated, Any

from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise
from pydantic import PlainSerializer

from agents.models.base import between

MAX_TOKENS = 10**15
# Money is summed as whole billionths, since SQLite would sum decimals as floats.
BILLION = 10**9
# Written as a string, so that no client takes it for a float.
AS_TEXT = PlainSerializer(lambda d: f"{d.normalize():f}", return_type=str)
Money = Annotated[Decimal, AS_TEXT]

ALLOWANCE_FIELDS = ("daily_tokens", "monthly_tokens", "daily_cost", "monthly_cost")
Figures = dict[str, int | Decimal | None]

# The charges' indexes hold these, so that what was spent of an allowance is summed from them alone.
_SUMMED = ("prompt_tokens", "completion_tokens", "cost_billionths")


def token_limit(
    label: StrOrPromise, **options: Any
) -> "models.PositiveBigIntegerField[Any, int | None]":
    return models.PositiveBigIntegerField(
        label, null=True, blank=True, validators=between(0, MAX_TOKENS), **options
    )


def cost_limit(label: StrOrPromise, **options: Any) -> "models.DecimalField[Any, Decimal | None]":
    return models.DecimalField(
        label,
        max_digits=15,
        decimal_places=6,
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        **options,
    )


class Charge(models.Model):
    """One call to a model. It outlives its conversation, so deleting that refunds nothing."""

    # A charge has the id of its step, so that no call is charged twice.
    id = models.UUIDField(primary_key=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, db_index=False)
    # The token that the call's run was started with. The ledger outlives it.
    token = models.ForeignKey(
        "Token", models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    agent = models.CharField(max_length=50)
    model = models.CharField(max_length=200)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    prompt_tokens = models.PositiveIntegerField()
    completion_tokens = models.PositiveIntegerField()
    # The first two are parts of the prompt's tokens, and the third of the completion's.
    cached_tokens = models.PositiveIntegerField(default=0, db_default=0)
    cache_write_tokens = models.PositiveIntegerField(default=0, db_default=0)
    reasoning_tokens = models.PositiveIntegerField(default=0, db_default=0)
    is_embedding = models.BooleanField(default=False, db_default=False)
    cost_billionths = models.BigIntegerField(null=True)
    is_estimate = models.BooleanField()
    was_finished = models.BooleanField()
    was_cut_off = models.BooleanField()
    # For a call that was cut off, what its savings are estimated from.
    keeps_billing = models.BooleanField(default=False)
    output_price = models.DecimalField(max_digits=15, decimal_places=9, null=True)

    class Meta:
        indexes = [
            models.Index(fields=["user", "at", *_SUMMED], name="charges_of_user"),
            models.Index(
                fields=["token", "at", *_SUMMED],
                condition=models.Q(token__isnull=False),
                name="charges_of_token",
            ),
        ]

    def __str__(self) -> str:
        return f"Charge {str(self.pk)[:8]}"


class AllowanceFigures(models.Model):
    """What a person, a group or a token may spend. An empty figure means no limit."""

    daily_tokens = token_limit(_("tokens a day"))
    monthly_tokens = token_limit(_("tokens a month"))
    daily_cost = cost_limit(_("cost a day"))
    monthly_cost = cost_limit(_("cost a month"))

    class Meta:
        abstract = True

    @property
    def figures(self) -> Figures:
        return {name: getattr(self, name) for name in ALLOWANCE_FIELDS}

    @property
    def figures_as_text(self) -> dict[str, str]:
        """The figures that are set, as a form shows them."""
        figures = self.figures.items()
        return {name: f"{Decimal(n).normalize():f}" for name, n in figures if n is not None}

    @property
    def has_allowance(self) -> bool:
        return any(figure is not None for figure in self.figures.values())


class Allowance(AllowanceFigures):
    """A person's own allowance, or with no user the one for everybody who has none."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Coalesce("user", 0, output_field=models.IntegerField()),
                name="one_default_allowance",
            )
        ]

    def __str__(self) -> str:
        return self.user.username if self.user else "Everybody else"


class GroupAllowance(AllowanceFigures):
    """What a group's members may spend between them.

    It has its own table, since an earlier release takes an Allowance with no user for everybody's.
    """

    group = models.OneToOneField("auth.Group", models.CASCADE, related_name="allowance")

    def __str__(self) -> str:
        return f"Group {self.group.name}"
