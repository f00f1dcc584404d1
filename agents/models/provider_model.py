from collections.abc import Collection
from typing import Self

from django.contrib.auth.models import Group, User
from django.db import models
from django.db.models.functions import Concat
from django.utils.translation import gettext_lazy as _

from agents.models.base import Wire, between, price
from agents.models.service import environment_names_provider


class Effort(models.TextChoices):
    """How hard a model that reasons is asked to think."""

    NONE = "none", _("None")
    MINIMAL = "minimal", _("Minimal")
    LOW = "low", _("Low")
    MEDIUM = "medium", _("Medium")
    HIGH = "high", _("High")
    XHIGH = "xhigh", _("Extra high")
    MAX = "max", _("Most")


class ProviderModelQuerySet(models.QuerySet["ProviderModel"]):
    def offered(self) -> Self:
        """The OPENAI_* variables' provider outlasts them, but can then no longer be called."""
        rows = self if environment_names_provider() else self.exclude(provider__kind="environment")
        return rows.filter(is_offered=True)

    def offered_to(self, user: User) -> Self:
        if user.is_staff:
            return self.offered()
        allowed = ProviderModel.groups.through.objects.filter(group__user=user)
        is_theirs = models.Q(pk__in=allowed.values("providermodel"))
        return self.offered().filter(models.Q(is_restricted=False) | is_theirs)

    def with_ids(self, ids: Collection[str]) -> Self:
        """Selects by the ids of the API, in which either name may hold a slash."""
        api_id = Concat("provider__name", models.Value("/"), "name")
        return self.alias(api_id=api_id).filter(api_id__in=ids)

    def forget_refusals(self) -> None:
        self.update(wire="", refused_parameters=[])


class ProviderModel(models.Model):
    """What staff have set for one of a provider's models, and what its refusals have shown.

    A fact that is left empty comes from the server's list, or else from the table of prices.
    """

    MAX_NAME_LENGTH = 200
    # The model on this machine is offered under this name, which outlasts a change of its file.
    LOCAL_NAME = "local"

    provider = models.ForeignKey("Provider", models.CASCADE, related_name="model_settings")
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    is_offered = models.BooleanField(_("members may pick it"), default=False)
    groups = models.ManyToManyField(
        Group, blank=True, help_text=_("With none ticked, everybody may use it. Staff always may.")
    )
    # Set with `groups`, and apart from it so that deleting the last group lets nobody in.
    is_restricted = models.BooleanField(default=False, editable=False)

    context_tokens = models.PositiveIntegerField(
        _("context size, in tokens"), null=True, blank=True, validators=between(256, 100_000_000)
    )
    input_price = price(_("input price"))
    cached_input_price = price(_("cached input price"))
    cache_write_price = price(_("cache write price"))
    output_price = price(_("output price"))
    can_call_tools = models.BooleanField(_("can call tools"), null=True, blank=True)
    can_see_images = models.BooleanField(_("can see images"), null=True, blank=True)
    can_reason = models.BooleanField(_("takes a reasoning effort"), null=True, blank=True)

    # Set once the model has been refused on its provider's wire, and has answered on this one.
    wire = models.CharField(max_length=10, choices=Wire, blank=True, editable=False)
    refused_parameters = models.JSONField(default=list, editable=False)
    # Whether its template opens <think> for it, so that a reply has only the closing tag.
    thinks_untagged = models.BooleanField(default=False, db_default=False, editable=False)

    objects = ProviderModelQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["provider", "name"], name="one_row_per_model")
        ]

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"

    def is_offered_to(self, user: User) -> bool:
        """Agrees with `offered_to`, which it asks only about groups."""
        if self.is_restricted:
            return ProviderModel.objects.offered_to(user).filter(pk=self.pk).exists()
        can_be_called = self.provider.kind != "environment" or environment_names_provider()
        return self.is_offered and can_be_called
