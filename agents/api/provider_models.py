"""A provider's models as the API reads and changes them, by the rules of their pages."""

from decimal import Decimal
from typing import Annotated, Self

from django.core.exceptions import ValidationError
from django.db import transaction
from pydantic import AfterValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

from agents import models
from agents.api.forms import fill_in, known_groups
from agents.api.schemas import Schema, Text
from agents.errors import Refusal
from agents.forms.provider_model import ProviderModelForm, as_refusal, checked_name
from agents.models.base import Wire
from agents.models.facts import EDITABLE_FACTS, FactSource


def _as_name(typed: str) -> str:
    try:
        return checked_name(typed)
    except ValidationError as error:
        raise ValueError(error.messages[0]) from None


ModelName = Annotated[Text, AfterValidator(_as_name)]


class ModelChanges(Schema):
    """What is left out stays as it is. Null gives a fact back to its default."""

    # A misspelt `groups` must not leave a model open.
    model_config = ConfigDict(extra="forbid")

    name: ModelName
    is_offered: bool = False
    groups: list[Text] = Field([], max_length=200, description="With none, everybody may pick it.")
    context_tokens: int | None = None
    input_price: Decimal | None = Field(None, description="For a million tokens.")
    cached_input_price: Decimal | None = None
    cache_write_price: Decimal | None = None
    output_price: Decimal | None = None
    can_call_tools: bool | None = None
    can_see_images: bool | None = None
    can_reason: bool | None = None
    forget_refusals: bool = Field(False, description="Clears `wire` and `refusedParameters`.")


class ProviderModel(Schema):
    name: str
    is_offered: bool
    groups: list[str]
    is_restricted: bool = Field(description="With no groups, only staff may pick it.")
    context_tokens: int | None
    input_price: str | None
    cached_input_price: str | None
    cache_write_price: str | None
    output_price: str | None
    can_call_tools: bool | None
    can_see_images: bool | None
    can_reason: bool | None
    sources: dict[str, FactSource] = Field(description="Where each fact that is known comes from.")
    wire: Wire | None = Field(description="Null unless it was refused on its provider's.")
    refused_parameters: list[str]

    @classmethod
    def of(cls, row: models.ProviderModel) -> Self:
        known = row.provider.sourced_facts(row)
        derived = {
            "groups": [group.name for group in row.groups.all()] if row.pk else [],
            "sources": {
                to_camel(n): known.sources[n] for n in EDITABLE_FACTS if n in known.sources
            },
            "wire": row.wire or None,
        }
        return cls.model_validate(vars(row) | vars(known.facts) | derived)


class ProviderModels(Schema):
    models: list[ProviderModel]


def list_of(provider_id: str) -> ProviderModels:
    provider = models.Provider.objects.find(provider_id)
    return ProviderModels(models=[ProviderModel.of(row) for row in provider.known_models()])


@transaction.atomic
def change(provider_id: str, body: ModelChanges) -> ProviderModel:
    provider = models.Provider.objects.find(provider_id)
    with as_refusal("name"):
        checked_name(body.name, provider)
    if body.forget_refusals:
        provider.model_settings.filter(name=body.name).forget_refusals()
    form = ProviderModelForm(instance=provider.settings_for(body.name))
    changes = body.model_dump(exclude_unset=True, exclude={"name", "forget_refusals"})
    if fixed := sorted(changes.keys() - form.fields.keys()):
        message = "{field}: It cannot be set on this kind of provider."
        raise Refusal(422, "invalid_request", message, field=to_camel(fixed[0]))
    if "groups" in changes:
        changes["groups"] = [group.pk for group in known_groups(body.groups)]
    else:  # Or any change would open a model whose last group was deleted.
        del form.fields["groups"]
    fill_in(form, changes)
    return ProviderModel.of(form.store())
