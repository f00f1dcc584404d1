from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django import forms
from django.db import transaction
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from agents.forms.default_provider import follow_default_on_commit
from agents.forms.keys import KeyedServiceForm
from agents.forms.provider_model import check_ids
from agents.forms.secret_lines import SecretLinesField
from agents.llm.addresses import tidy
from agents.llm.presets import PRESETS
from agents.llm.prices import PRICE_FIELDS
from agents.models import Provider
from agents.models.base import take_turn
from agents.models.service import validate_base_url

_OF_A_REMOTE = ["base_url", "api_key", "remove_key"]
_OF_A_MODEL = [
    *("preset", "wire", "model", "embedding_model", "context_tokens", *PRICE_FIELDS),
    *("can_call_tools", "can_see_images"),
]
_OF_A_SERVER = [*_OF_A_MODEL, "headers", "remove_headers"]
_TIMING = ["connect_timeout", "first_token_timeout", "silence_timeout", "max_retries"]
# A check's outcome does not depend on these.
_NOT_CHECKED = {
    *("name", "embedding_model", *PRICE_FIELDS, "can_see_images"),
    *("max_concurrent", "make_default"),
}
_FACTS = {"context_tokens", *PRICE_FIELDS}
# The HTTP client sets these itself.
_RESERVED_HEADERS = {"content-length", "content-type", "transfer-encoding", "connection"}


def checked_address(pasted: str) -> str:
    try:
        address = tidy(pasted)
    except ValueError:
        address = ""
    validate_base_url(address)
    if "RESOURCE" in address:
        raise forms.ValidationError(_("Put your Azure resource's name in place of RESOURCE."))
    return address


def fields_of(provider: Provider) -> list[str]:
    absent = {
        "remove_key": not provider.encrypted_key,
        "remove_headers": not provider.encrypted_headers,
        "make_default": provider.is_default or provider.kind == Provider.Kind.ENVIRONMENT,
        **dict.fromkeys(_OF_A_SERVER if provider.kind == Provider.Kind.LOCAL else [], True),
        **dict.fromkeys(_OF_A_REMOTE if provider.kind != Provider.Kind.REMOTE else [], True),
    }
    every = ["name", *_OF_A_REMOTE, *_OF_A_SERVER, *_TIMING, "max_concurrent", "make_default"]
    return [name for name in every if not absent.get(name)]


class ProviderForm(KeyedServiceForm):
    instance: Provider

    base_url = forms.CharField(
        label=_("Address"), required=False, max_length=500, help_text=_("Empty: the usual one.")
    )
    headers = SecretLinesField(
        label=_("Extra headers"),
        help_text=_("Name: value on each line. Stored encrypted and never shown again."),
    )
    remove_headers = forms.BooleanField(label=_("Remove the stored headers"), required=False)
    make_default = forms.BooleanField(
        label=_("Make default"),
        required=False,
        help_text=_("For agents that name no provider, unless OPENAI_* is set."),
    )

    class Meta:
        model = Provider
        fields = ["name", "base_url", *_OF_A_MODEL, *_TIMING, "max_concurrent"]
        labels = {
            "name": _("Name"),
            "model": _("Model"),
            "embedding_model": _("Embedding model"),
            "can_call_tools": _("Can call tools"),
            "can_see_images": _("Can see images"),
        }
        help_texts = {"can_see_images": _("Tick if its model takes them and is not known to.")}
        widgets = {
            name: forms.TextInput({"list": "listed-models", "autocomplete": "off"})
            for name in ("model", "embedding_model")
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields = {n: self.fields[n] for n in fields_of(self.instance) if n in self.fields}
        for name in ("name", *_TIMING):
            self.fields[name].required = False
        if "wire" in self.fields:
            wire: Any = self.fields["wire"]
            wire.choices, wire.help_text = [("", _("The usual one")), *wire.choices[1:]], ""
        own = self.instance.settings_for(self.instance.usual_model)
        facts = self.instance.facts_about(own.name, own)
        for name in _FACTS & self.fields.keys():
            self.fields[name].widget.attrs["placeholder"] = getattr(facts, name) or ""
            if getattr(own, name) is not None:
                self.fields[name].help_text = _("The model's own page sets this at present.")

    def clean_base_url(self) -> str:
        preset = PRESETS.get(self.data.get("preset", ""), PRESETS["other"])
        return checked_address(self.cleaned_data["base_url"] or preset.base_url)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name and name != self.instance.name:
            offered = self.instance.model_settings.filter(is_offered=True)
            check_ids(self.instance, name, offered.values_list("name", flat=True))
        return name

    def clean_headers(self) -> dict[str, str]:
        headers: dict[str, str] = self.cleaned_data["headers"]
        if reserved := [name for name in headers if name.lower() in _RESERVED_HEADERS]:
            raise forms.ValidationError(_("%(name)s cannot be set."), params={"name": reserved[0]})
        return headers

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if data.get("headers") or data.get("remove_headers"):
            self.instance.set_headers(data.get("headers", {}))
        elif self.instance.encrypted_headers and self.has_new_address and "headers" in data:
            self.add_error("headers", _("Enter them again for the new address, or remove them."))
        for name in _TIMING:
            if name in data and data[name] is None:
                data[name] = Provider._meta.get_field(name).get_default()  # type: ignore[union-attr]
        if not data.get("name"):
            host = urlsplit(data.get("base_url", "")).netloc[:100]
            preset = PRESETS.get(data.get("preset", ""), PRESETS["other"])
            data["name"] = self.instance.name or (preset.label if preset.base_url else host)
        return data

    @property
    def changes_what_is_checked(self) -> bool:
        return bool(set(self.changed_data) - _NOT_CHECKED)

    @transaction.atomic
    def store_once(self) -> Provider:
        """Stores a new provider, or returns the one that this very form has already made.

        Its id comes from all that was posted, whose CSRF token differs on each visit to the page.
        """
        posted = repr(sorted(self.data.items()))
        digest = salted_hmac("new provider", posted, algorithm="sha256").digest()
        self.instance.pk = UUID(bytes=digest[:16], version=4)
        take_turn("providers")
        return Provider.objects.filter(pk=self.instance.pk).first() or self.store()

    def store(self) -> Provider:
        if self.cleaned_data.get("make_default") or not Provider.objects.default():
            self.instance.save_as_default()
        else:
            self.instance.save()
        rows, changed = self.instance.model_settings.all(), set(self.changed_data)
        if changed & {"base_url", "preset", "wire"}:
            rows.forget_refusals()
        if edited := changed & _FACTS:  # The model's own page would override the change.
            rows.filter(name=self.instance.usual_model).update(**dict.fromkeys(edited))
        follow_default_on_commit()
        return self.instance
