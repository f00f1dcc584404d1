"""The settings of a search service, for the pages and the API."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from agents.errors import Refusal
from agents.forms.connector_audit import audit
from agents.forms.keys import KeyedServiceForm
from agents.models import SearchService
from agents.models.base import take_turn

PERPLEXITY = "https://api.perplexity.ai"


class SearchServiceForm(KeyedServiceForm):
    instance: SearchService

    class Meta:
        model = SearchService
        fields = ["kind", "base_url"]
        labels = {"kind": _("Service"), "base_url": _("Address")}
        help_texts = {
            "base_url": _(
                "SearXNG must list json under search.formats. For Perplexity, leave it empty."
            )
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.is_new = self.instance._state.adding
        self.fields["base_url"].required = False
        if not self.instance.encrypted_key:
            del self.fields["remove_key"]

    def clean_base_url(self) -> str:
        given: str = self.cleaned_data["base_url"]
        if not given and self.cleaned_data.get("kind") != SearchService.Kind.PERPLEXITY:
            raise forms.ValidationError(_("Enter the address of your SearXNG."))
        return given or PERPLEXITY

    def save(self, commit: bool = True) -> SearchService:
        if self.has_changed():
            self.instance.forget_checks()
        service: SearchService = super().save(commit)
        return service

    @transaction.atomic
    def store(self, staff: User) -> SearchService:
        take_turn("connectors")
        if SearchService.objects.exclude(pk=self.instance.pk).exists():
            raise Refusal(
                409, "search_service_exists", "There is a search service already. Change that one."
            )
        service = self.save()
        if self.has_changed():
            audit(staff, service, is_new=self.is_new)
        return service
