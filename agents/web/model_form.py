"""The form that picks the default model, on the first-run page and the Model page."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from asgiref.sync import async_to_sync
from django import forms
from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.errors import RunFailure
from agents.forms.default_provider import follow_default_on_commit
from agents.forms.provider import checked_address
from agents.llm.discovery import ListedModel, list_models
from agents.local import catalog, memory
from agents.loop.targets import only_model
from agents.models import Provider
from agents.models.base import take_turn
from agents.models.service import MAX_KEY_LENGTH, validate_api_key
from agents.runner.lifecycle import current_runner
from agents.web.translating import translated

FATAL_LISTING_FAULTS = {
    "provider_unreachable",
    "provider_timeout",
    "provider_key_refused",
    "provider_untrusted",
    "provider_moved",
}


class ModelChoiceForm(forms.Form):
    """Picks the default provider."""

    source = forms.ChoiceField(choices=[(name, name) for name in ("download", "remote", "file")])
    base_url = forms.CharField(
        label=_("Address"),
        required=False,
        max_length=500,
        widget=forms.TextInput({"placeholder": "https://api.openai.com/v1", "inputmode": "url"}),
    )
    api_key = forms.CharField(
        label=_("API key"),
        required=False,
        max_length=MAX_KEY_LENGTH,
        validators=[validate_api_key],
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text=_("Stored encrypted, and never shown again. Empty if the server needs none."),
    )
    model = forms.CharField(
        label=_("Model"),
        required=False,
        max_length=200,
        widget=forms.TextInput({"list": "listed-models"}),
        help_text=_("Leave it empty to pick from the server's list."),
    )
    # This picks from the server's own list, and is shown once a save has found several there.
    listed_model = forms.CharField(
        label=_("Model"), required=False, max_length=200, widget=forms.Select
    )
    hub_model = forms.ChoiceField(required=False)
    gguf_path = forms.CharField(label=_("Path on the server"), required=False, max_length=1000)

    def __init__(self, data: Any = None) -> None:
        self.current = Provider.objects.default()
        self.is_fixed = bool(self.current and self.current.kind == Provider.Kind.ENVIRONMENT)
        self.model_is_fixed = self.is_fixed and bool(settings.OPENAI_MODEL)
        self._local = Provider.objects.filter(kind=Provider.Kind.LOCAL).first()
        self._folder = current_runner().services.targets.local_model.folder
        usual = catalog.chosen(self._local.model if self._local else "", self._folder)
        super().__init__(data, initial=_initial_for(self.current) | {"hub_model": usual.name})
        self.fields["hub_model"].choices = [(m.name, m.name) for m in catalog.offered(self._folder)]  # type: ignore[attr-defined]
        self.offers_list = False
        self.fields["source"].required = not self.is_fixed
        self.provider = Provider()

    def hub_models(self) -> list[dict[str, Any]]:
        """Describes each model that can be downloaded, for the page."""
        picked = self["hub_model"].value() or self.initial["hub_model"]
        memory_bytes = memory.total_bytes()
        return [
            {
                "name": model.name,
                "abilities": model.abilities,
                "gigabytes": model.download_bytes / 1e9,
                "is_picked": model.name == picked,
                "is_downloaded": model.path_in(self._folder).exists(),
                "is_suggested": model == catalog.PREFERRED,
                "fits": model.fits(memory_bytes),
            }
            for model in catalog.offered(self._folder)
        ]

    def clean(self) -> None:
        if self.errors:
            return
        if self.current and self.is_fixed:
            self._clean_environment(self.current)
        elif self.cleaned_data["source"] == "remote":
            self._clean_remote()
        else:
            self._clean_local()

    @transaction.atomic
    def save(self) -> None:
        take_turn("providers")
        if self.is_fixed:
            self.provider.save()
        elif not self._is_saved_already():
            self.provider.save_as_default()
        follow_default_on_commit()

    def _is_saved_already(self) -> bool:
        """Says whether the other half of a double click has made this default meanwhile."""
        fields = ("kind", "base_url", "model", "gguf_path")
        twin = Provider.objects.filter(**{name: getattr(self.provider, name) for name in fields})
        is_new = not Provider.objects.filter(pk=self.provider.pk).exists()
        return is_new and twin.filter(is_default=True).exists()

    def _clean_environment(self, provider: Provider) -> None:
        self.provider, provider.model = provider, self.cleaned_data["model"]
        if not provider.default_model:
            with suppress(RunFailure):  # This page cannot mend the variables, so it lets them be.
                if len(listed := _list_models(provider)) > 1:
                    provider.model = self._picked_from(listed)

    def _clean_local(self) -> None:
        self.provider = self._local or Provider(kind=Provider.Kind.LOCAL, name="This machine")
        if self.cleaned_data["source"] == "file":
            path, name = str(_checked_gguf(self.cleaned_data["gguf_path"])), ""
        else:
            path, name = "", self.cleaned_data["hub_model"] or self.initial["hub_model"]
        self.provider.gguf_path, self.provider.model = path, name

    def _clean_remote(self) -> None:
        key, model = self.cleaned_data["api_key"], self.cleaned_data["model"]
        try:
            base_url = checked_address(self.cleaned_data["base_url"])
        except forms.ValidationError as error:
            raise forms.ValidationError({"base_url": error}) from None
        self.provider = self._provider_at(base_url, model or self.cleaned_data["listed_model"])
        if not set(self.changed_data) - {"hub_model"}:
            return
        if key:
            self.provider.set_api_key(key)
        try:
            # Another provider keeps its model, where an empty field would have the server choose.
            kept = self.provider.model if self.provider != self.current else ""
            listed = _list_models(self.provider, is_needed=not (model or kept))
            self.provider.model = model or kept or self._picked_from(listed)
        except RunFailure as failure:
            raise forms.ValidationError(translated(failure.message)) from None

    def _picked_from(self, listed: list[ListedModel]) -> str:
        """Offers the list, unless it holds one model or the one that was picked."""
        names = sorted({model.name for model in listed}, key=str.casefold)
        if len(names) < 2:
            return only_model(listed[:1]).name
        if self.cleaned_data["listed_model"] in names:
            return str(self.cleaned_data["listed_model"])
        self.offers_list = True
        choices = [("", gettext("Pick one…")), *zip(names, names, strict=True)]
        self.fields["listed_model"].widget.choices = choices
        asking = gettext("The server lists %(count)s models, such as %(names)s. Pick one.")
        values = {"count": len(names), "names": ", ".join(names[:2])}
        raise forms.ValidationError({"listed_model": asking % values})

    def _provider_at(self, base_url: str, model: str) -> Provider:
        """Only the default, which the page shows, has its model changed. Agents rely on others'."""
        there = list(Provider.objects.filter(kind=Provider.Kind.REMOTE, base_url=base_url))
        if self.current and self.current in there:
            return self.current
        if same := [provider for provider in there if not model or provider.model == model]:
            return same[0]
        new = Provider(name=urlsplit(base_url).netloc[:100], base_url=base_url)
        if there:
            new.preset, new.encrypted_key = there[0].preset, there[0].encrypted_key
            new.encrypted_headers = there[0].encrypted_headers
        return new


def _initial_for(provider: Provider | None) -> dict[str, str]:
    if not provider or provider.kind == Provider.Kind.LOCAL:
        path = provider.gguf_path if provider else ""
        return {"source": "file" if path else "download", "gguf_path": path}
    return {"source": "remote", "base_url": provider.base_url, "model": provider.model}


def _list_models(provider: Provider, *, is_needed: bool = True) -> list[ListedModel]:
    endpoint = provider.endpoint()
    assert endpoint
    try:
        listed = async_to_sync(list_models)(endpoint)
    except RunFailure as failure:
        # A server that answers at all may simply have no list of models.
        if is_needed or failure.code in FATAL_LISTING_FAULTS:
            raise
        listed = []
    provider.listed_models, provider.checked_url = list(map(asdict, listed)), provider.address
    return listed


def _checked_gguf(typed: str) -> Path:
    try:
        # File managers copy a path with quotes around it.
        path = Path(typed.strip("\"'")).expanduser().absolute()
        if not path.is_file():
            fault = gettext("There is no file at that path on the server.")
        else:
            with path.open("rb") as file:
                fault = "" if file.read(4) == b"GGUF" else gettext("That file is not a GGUF model.")
    except (OSError, RuntimeError) as error:
        fault = gettext("That file cannot be read: %(error)s") % {"error": error}
    if fault:
        raise forms.ValidationError({"gguf_path": fault})
    return path
