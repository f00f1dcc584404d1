"""What staff set for one of a provider's models, for its page, the API and the admin."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from django import forms
from django.db import transaction
from django.utils.formats import number_format
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.errors import Refusal
from agents.llm.prices import PRICE_FIELDS
from agents.models import Provider, ProviderModel
from agents.models.facts import ABILITIES, EDITABLE_FACTS
from agents.wording import joined

_IF_UNKNOWN = {
    "context_tokens": _("Empty: not known."),
    "input_price": _("Empty: no price."),
    "output_price": _("Empty: no price."),
    "cached_input_price": _("Empty: the input price."),
    "cache_write_price": _("Empty: the input price."),
}


def checked_name(typed: str, at: Provider | None = None) -> str:
    """Raises ValidationError unless this can be a model's name."""
    name = typed.strip()
    if not (0 < len(name) <= ProviderModel.MAX_NAME_LENGTH and name.isprintable()):
        raise forms.ValidationError(
            _("A model's name is one line of 1 to %(limit)s characters."),
            params={"limit": ProviderModel.MAX_NAME_LENGTH},
        )
    if at and at.kind == Provider.Kind.LOCAL and name != ProviderModel.LOCAL_NAME:
        raise forms.ValidationError(
            _("The model on this machine is offered under the name %(name)s."),
            params={"name": ProviderModel.LOCAL_NAME},
        )
    return name


def check_ids(provider: Provider, provider_name: str, offered: Iterable[str]) -> None:
    """Providers may share a name, but a pick must mean one model. Raises ValidationError."""
    others = ProviderModel.objects.filter(is_offered=True).exclude(provider=provider.pk)
    if taken := others.with_ids([f"{provider_name}/{name}" for name in offered]).first():
        raise forms.ValidationError(
            _("Another provider already offers %(id)s. Give each provider a name of its own."),
            params={"id": str(taken)},
        )


@contextmanager
def as_refusal(field: str = "") -> Iterator[None]:
    """Reports a fault that is found outside a form."""
    try:
        yield
    except forms.ValidationError as error:
        raise Refusal(422, "invalid_request", joined(": ", [field, error.messages[0]])) from None


class ProviderModelForm(forms.ModelForm[ProviderModel]):
    """The instance must have a provider and a name, and need not be stored."""

    class Meta:
        model = ProviderModel
        fields = ["is_offered", "groups", *EDITABLE_FACTS]
        widgets = {"groups": forms.CheckboxSelectMultiple}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in EDITABLE_FACTS:
            if self.instance.provider.kind == Provider.Kind.LOCAL:  # Its server tells its facts.
                self.fields.pop(name, None)
            else:
                self._show_default_of(name)
        for name in PRICE_FIELDS:
            if (price := self.initial.get(name)) is not None:
                self.initial[name] = f"{price.normalize():f}"

    def clean_is_offered(self) -> bool:
        if is_offered := bool(self.cleaned_data["is_offered"]):
            check_ids(self.instance.provider, self.instance.provider.name, [self.instance.name])
        return is_offered

    def _show_default_of(self, name: str) -> None:
        emptied = copy(self.instance)
        setattr(emptied, name, None)
        known = emptied.provider.sourced_facts(emptied)
        field = self.fields[name]
        value, source = getattr(known.facts, name), known.sources.get(name)
        if name in ABILITIES:
            answers = {True: gettext("Yes"), False: gettext("No"), None: gettext("Not known")}
            usual = gettext("Default: %(answer)s") % {"answer": answers[value]}
            field.widget.choices = [("unknown", usual), ("true", _("Yes")), ("false", _("No"))]
            field.help_text = (
                gettext("The default is %(source)s.") % {"source": source.label} if source else ""
            )
        elif source:
            field.widget.attrs["placeholder"] = value
            shown = number_format(value, force_grouping=True)
            field.help_text = gettext("Empty: %(value)s, %(source)s.") % {
                "value": shown,
                "source": source.label,
            }
        else:
            field.help_text = _IF_UNKNOWN[name]

    @transaction.atomic
    def store(self) -> ProviderModel:
        """Writes only the form's fields, since a run may be noting a refusal on the same row."""
        row = ProviderModel.objects.get_or_create(
            provider=self.instance.provider, name=self.instance.name
        )[0]
        changes = dict(self.cleaned_data)
        if (groups := changes.pop("groups", None)) is not None:
            row.groups.set(groups)
            # No change of groups would reopen a model whose last group was deleted, so this does.
            changes["is_restricted"] = bool(groups)
        ProviderModel.objects.filter(pk=row.pk).update(**changes)
        return ProviderModel.objects.get(pk=row.pk)
