"""Removing a provider, for its page, the API and the admin."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from agents.forms.default_provider import follow_default_on_commit
from agents.models import Provider
from agents.runs.retiring import remove_provider


class NewDefaultForm(forms.Form):
    new_default = forms.ModelChoiceField(
        Provider.objects.none(), label=_("New default"), required=False, empty_label=_("No default")
    )

    def __init__(self, leaving: Provider, data: Any = None) -> None:
        others = Provider.objects.exclude(pk=leaving.pk).exclude(kind=Provider.Kind.ENVIRONMENT)
        super().__init__(data, initial={"new_default": others.first()})
        fields: dict[str, Any] = self.fields
        fields["new_default"].queryset = others


def remove(staff: User, provider: Provider, new_default: Provider | None = None) -> None:
    """Removes the provider, and then starts or ends the local model to suit what is left."""
    remove_provider(staff, provider.pk, new_default)
    follow_default_on_commit()
