from collections.abc import Collection, Iterable
from dataclasses import replace
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agents.errors import RunFailure
from agents.llm import price_table
from agents.llm.addresses import tidy
from agents.llm.discovery import ListedModel, lists_deployments
from agents.llm.endpoint import Endpoint, Timeouts
from agents.llm.families import guess_from
from agents.llm.presets import PRESETS, Preset, preset_at
from agents.llm.prices import PRICE_FIELDS
from agents.llm.stop_check import Finding
from agents.models import encryption
from agents.models.base import FindingQuerySet, Wire, between, price
from agents.models.facts import EDITABLE_FACTS, FactSource, Layer, SourcedFacts, layer_of
from agents.models.provider_model import ProviderModel
from agents.models.service import KeyedService, validate_api_key, validate_base_url
from agents.models.service import environment_names_provider as environment_names_provider
from agents.wording import Wording


def preset_choices() -> list[tuple[str, StrOrPromise]]:
    return [("", _("Recognise it")), *((name, _(preset.label)) for name, preset in PRESETS.items())]


def cost_at(
    input_price: Decimal | None, output_price: Decimal | None, tokens_in: int, tokens_out: int
) -> Decimal | None:
    if input_price is None or output_price is None:
        return None
    return (input_price * tokens_in + output_price * tokens_out) / 10**6


def _seconds(label: StrOrPromise, default: float) -> "models.FloatField[float, float]":
    return models.FloatField(label, default=default, validators=between(0.1, 86_400))


class ProviderQuerySet(FindingQuerySet["Provider"]):
    def default(self) -> "Provider | None":
        if environment_names_provider():
            named = {"name": "OPENAI_* variables"}
            return self.get_or_create(named, kind=Provider.Kind.ENVIRONMENT)[0]
        return self.filter(is_default=True).first()

    def known_as(self, name_or_id: str) -> list["Provider"]:
        return [each for each in self.all() if name_or_id in {each.name, str(each.pk)}]


class Provider(KeyedService):
    """A server of models."""

    class Kind(models.TextChoices):
        REMOTE = "remote", _("An address and key")
        LOCAL = "local", _("A model on this machine")
        ENVIRONMENT = "environment", _("The OPENAI_* variables")

    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.REMOTE, editable=False)
    model = models.CharField(
        max_length=200, blank=True, help_text=_("May be empty if the server lists only one.")
    )
    embedding_model = models.CharField(
        max_length=200, blank=True, help_text=_("With one, documents are searched by meaning too.")
    )
    can_call_tools = models.BooleanField(
        default=True, help_text=_("Untick if its model ignores or refuses tools.")
    )
    can_see_images = models.BooleanField(
        default=False, help_text=_("Tick if its model takes them.")
    )
    preset = models.CharField(
        _("kind of server"), max_length=20, blank=True, choices=preset_choices
    )
    wire = models.CharField(
        _("API"), max_length=10, choices=Wire, blank=True, help_text=_("Empty: the usual one.")
    )
    encrypted_headers = models.TextField(blank=True, editable=False)
    # These five describe `model`, and override what the server and the table of prices say.
    context_tokens = models.PositiveIntegerField(
        _("context size, in tokens"), null=True, blank=True, validators=between(256, 100_000_000)
    )
    input_price = price(_("input price"))
    cached_input_price = price(_("cached input price"))
    cache_write_price = price(_("cache write price"))
    output_price = price(_("output price"))
    connect_timeout = _seconds(_("seconds to connect"), Timeouts.connect)
    first_token_timeout = _seconds(_("seconds to first token"), Timeouts.first_token)
    silence_timeout = _seconds(_("seconds of silence"), Timeouts.silence)
    max_retries = models.PositiveSmallIntegerField(
        _("retries"), default=3, validators=between(0, 10)
    )
    max_concurrent = models.PositiveSmallIntegerField(
        _("most calls at once"),
        null=True,
        blank=True,
        validators=between(1, 10_000),
        help_text=_("Across all workers. Further calls queue. Empty: no limit."),
    )
    # What the server last listed, as ListedModel's fields.
    listed_models = models.JSONField(default=list, editable=False)
    # The last stop check: a Finding's fields for each phase.
    stop_findings = models.JSONField(default=dict, editable=False)
    # The listing and the findings hold only while the provider is still at this address.
    checked_url = models.CharField(max_length=500, blank=True, editable=False)
    stop_checked_at = models.DateTimeField(null=True, editable=False)
    gguf_path = models.CharField("GGUF file", max_length=1000, blank=True, editable=False)
    is_default = models.BooleanField("default", default=False, editable=False)

    objects = ProviderQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["is_default"],
                condition=models.Q(is_default=True),
                name="one_default_provider",
            ),
            models.UniqueConstraint(
                fields=["kind"], condition=~models.Q(kind="remote"), name="one_built_in_per_kind"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @transaction.atomic
    def save_as_default(self) -> None:
        Provider.objects.filter(is_default=True).update(is_default=False)
        self.is_default = True
        self.save()

    @property
    def default_model(self) -> str:
        from_environment = settings.OPENAI_MODEL if self.kind == self.Kind.ENVIRONMENT else ""
        return from_environment or self.model

    @property
    def usual_model(self) -> str:
        """Its default model, or else the only one that it lists, or else empty."""
        return self.default_model or (self._listing[0]["name"] if len(self._listing) == 1 else "")

    @property
    def address(self) -> str:
        """The provider's address, or for the local model, whose port changes, its file."""
        if self.kind != self.Kind.ENVIRONMENT:
            return self.base_url or self.gguf_path
        try:
            return tidy(settings.OPENAI_BASE_URL) or PRESETS["openai"].base_url
        except ValueError:
            return ""

    @property
    def timeouts(self) -> Timeouts:
        return Timeouts(self.connect_timeout, self.first_token_timeout, self.silence_timeout)

    @property
    def listed(self) -> list[ListedModel]:
        listed = [ListedModel(**fields) for fields in self._listing]
        if lists_deployments(self.known_preset):  # An earlier release stored the catalogue.
            return [model for model in listed if model.base_model]
        return listed

    @property
    def _listing(self) -> list[dict[str, Any]]:
        return self.listed_models if self.checked_url == self.address else []

    @property
    def findings(self) -> dict[str, Finding]:
        stored = self.stop_findings if self.checked_url == self.address else {}
        return {phase: Finding(**fields) for phase, fields in stored.items()}

    @property
    def known_preset(self) -> Preset:
        return self.preset_for(ListedModel(**fields) for fields in self._listing[:1])

    def preset_for(self, listed: Iterable[ListedModel]) -> Preset:
        if self.kind == self.Kind.LOCAL or self.preset in PRESETS:
            return PRESETS[self.preset or "llamacpp"]
        owners = {model.owner for model in listed} - {""}
        by_owner = (preset for preset in PRESETS.values() if preset.owner in owners)
        return next(by_owner, preset_at(urlsplit(self.address).netloc))

    def settings_for(self, model: str) -> ProviderModel:
        """Returns the model's row, or an unsaved one if nothing is set for it."""
        stored = self.model_settings.filter(name=model).first() if self.pk else None
        return stored or ProviderModel(provider=self, name=model)

    def known_models(self) -> list[ProviderModel]:
        """Returns each model that it lists, has a row for or is called with, its default first."""
        if self.kind == self.Kind.LOCAL:
            return [self.settings_for(ProviderModel.LOCAL_NAME)]
        named = [self.default_model, self.embedding_model, *(model.name for model in self.listed)]
        named += self._agents().values_list("model", flat=True)
        rows = {name: ProviderModel(provider=self, name=name) for name in named if name}
        rows |= {row.name: row for row in self.model_settings.prefetch_related("groups")}
        return sorted(rows.values(), key=lambda r: (r.name != self.default_model, r.name.lower()))

    def _agents(self) -> "models.QuerySet[Any]":
        agents = self.agent_set.model.objects.filter(is_retired=False)
        follow = models.Q(provider=None) if self == Provider.objects.default() else models.Q()
        return agents.filter(models.Q(provider=self) | follow)

    @transaction.atomic
    def offer_only(self, names: Collection[str]) -> None:
        """A model that is withdrawn keeps its groups and its facts."""
        rows = [ProviderModel(provider=self, name=name) for name in names]
        ProviderModel.objects.bulk_create(rows, ignore_conflicts=True)
        self.model_settings.update(is_offered=models.Q(name__in=names) if names else False)

    def facts_about(self, model: str, stored: ProviderModel | None = None) -> ListedModel:
        """Reads the model's row, unless it is given. It is too slow for the event loop."""
        return self.sourced_facts(stored or self.settings_for(model)).facts

    def sourced_facts(self, stored: ProviderModel) -> SourcedFacts:
        model = stored.name
        fields = next((fields for fields in self._listing if fields["name"] == model), None)
        listed = ListedModel(**fields) if fields else ListedModel(model)
        known_as, preset = listed.base_model or model, self.known_preset
        layers: list[Layer] = [
            (FactSource.STAFF, layer_of(stored, *EDITABLE_FACTS)),
            (FactSource.PROVIDER, self._overrides_for(model)),
            (FactSource.SERVER, listed),
            (FactSource.TABLE, price_table.look_up(preset, self.address, known_as)),
            (FactSource.NAME, guess_from(known_as) if preset.is_hosted else None),
            (FactSource.PROVIDER, layer_of(self, "can_call_tools", "can_see_images")),
        ]
        return SourcedFacts.merged(listed, layers)

    def _overrides_for(self, model: str) -> ListedModel:
        """A tick that is as it began says nothing, and so yields to what the server lists."""
        is_own = model == self.default_model or not (
            self.default_model or model == self.embedding_model
        )
        own = layer_of(self, *(["context_tokens", *PRICE_FIELDS] if is_own else []))
        return replace(
            own,
            can_call_tools=None if self.can_call_tools else False,
            can_see_images=True if is_own and self.can_see_images else None,
        )

    def prices_of(self, model: str) -> tuple[Decimal | None, Decimal | None]:
        facts = self.facts_about(model)
        if facts.input_price is None or facts.output_price is None:
            return None, None
        return Decimal(facts.input_price), Decimal(facts.output_price)

    def note_checked(self, *, store: bool = True, **fields: object) -> None:
        """Keeps what was found at the present address, and drops what was found at another."""
        if self.checked_url != self.address:
            fields = {"listed_models": [], "stop_findings": {}, "stop_checked_at": None, **fields}
        fields["checked_url"] = self.address
        vars(self).update(fields)
        if store:
            Provider.objects.filter(pk=self.pk).update(**fields)

    def set_headers(self, headers: dict[str, str]) -> None:
        self.encrypted_headers = encryption.encrypt_mapping(headers)

    def endpoint(self) -> Endpoint | None:
        """Returns how to call the provider, or None if nothing stored says where it is."""
        if self.kind == self.Kind.REMOTE:
            key = self.api_key
        elif self.kind == self.Kind.ENVIRONMENT and environment_names_provider():
            key = settings.OPENAI_API_KEY
            _check_environment(self.address, key)
        else:
            return None
        return Endpoint(
            self.address,
            key,
            self.known_preset,
            encryption.decrypt_mapping(self.encrypted_headers),
            self.timeouts,
            self.can_call_tools,
            wire=self.wire or self.known_preset.wire,
            uses_openai_variables=self.kind == self.Kind.ENVIRONMENT,
        )


def _check_environment(address: str, key: str) -> None:
    for name, validate, value in [
        ("OPENAI_BASE_URL", validate_base_url, address),
        ("OPENAI_API_KEY", validate_api_key, key),
    ]:
        try:
            validate(value)
        except ValidationError as error:
            raise RunFailure(
                "bad_environment", "{name}: {fault}", name=name, fault=Wording(error.messages[0])
            ) from None
