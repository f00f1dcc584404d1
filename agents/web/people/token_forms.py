"""The forms that make a token, and that change its limits."""

from datetime import UTC, datetime, time
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from agents.models import Token
from agents.models.spending import ALLOWANCE_FIELDS
from agents.models.token import MAX_NAME_LENGTH
from agents.people.token_limits import Limits, models_open_to


class DayInput(forms.DateInput):
    input_type = "date"


class TokenLimitsForm(forms.ModelForm[Token]):
    class Meta:
        model = Token
        fields = ALLOWANCE_FIELDS

    models = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    expires_on = forms.DateField(
        label=_("Expires on"),
        help_text=_("It stops working as that day begins, in UTC. Empty means never."),
        required=False,
        widget=DayInput(format="%Y-%m-%d"),
    )

    def __init__(self, data: Any, token: Token) -> None:
        """The token is only read. A new one need have nothing but its user."""
        listed, self._expiry = token.allowed_models or [], token.expires_at
        day = self._expiry and self._expiry.astimezone(UTC).date()
        super().__init__(
            data, initial=token.figures_as_text | {"models": listed, "expires_on": day}
        )
        # A model that the owner has lost stays listed, or a save might allow every model.
        names = models_open_to(token.user)
        names |= {id: id for id in listed if id not in names}
        self.fields["models"].choices = names.items()  # type: ignore[attr-defined]

    @property
    def limits(self) -> Limits:
        given, expiry = self.cleaned_data, self._expiry
        if "expires_on" in self.changed_data:  # Otherwise it keeps a time that the API gave it.
            expiry = given["expires_on"] and datetime.combine(given["expires_on"], time(), UTC)
        figures = {name: given[name] for name in ALLOWANCE_FIELDS}
        return figures | {"allowed_models": sorted(given["models"]) or None, "expires_at": expiry}


class TokenForm(TokenLimitsForm):
    name = forms.CharField(
        label=_("Name"), help_text=_("What will use it."), max_length=MAX_NAME_LENGTH
    )

    @property
    def shows_limits(self) -> bool:
        return self.is_bound and any(name != "name" for name in self.changed_data)
