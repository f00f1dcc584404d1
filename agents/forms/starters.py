from typing import Any

from django import forms
from django.core.validators import ProhibitNullCharactersValidator
from django.utils.translation import gettext as _

from agents.models.agent import MAX_STARTER_LENGTH, MAX_STARTERS


class StarterLines(forms.Field):
    """A list of texts, which the page edits as one to a line."""

    widget = forms.Textarea({"rows": MAX_STARTERS})

    def prepare_value(self, value: Any) -> str:
        return value if isinstance(value, str) else "\n".join(value or [])

    def to_python(self, value: Any) -> list[str]:
        lines = value.splitlines() if isinstance(value, str) else value or []
        return [*dict.fromkeys(" ".join(line.split()) for line in lines if line.strip())]

    def validate(self, value: list[str]) -> None:
        if len(value) > MAX_STARTERS or any(len(each) > MAX_STARTER_LENGTH for each in value):
            message = _("Give up to %(count)d starters, each of up to %(length)d characters.")
            limits = {"count": MAX_STARTERS, "length": MAX_STARTER_LENGTH}
            raise forms.ValidationError(message, params=limits)
        ProhibitNullCharactersValidator()("".join(value))
