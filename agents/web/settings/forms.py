"""The forms of a person's own settings."""

from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from agents.models.profile import MAX_INSTRUCTIONS_LENGTH, Enter, Profile, known_time_zones
from agents.models.saved_prompt import MAX_PROMPT_LENGTH, MAX_PROMPT_NAME_LENGTH


class LongText(forms.CharField):
    """Counts a line's end as one character, as the API does, though a browser posts two."""

    widget = forms.Textarea

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        """Leaves out `maxlength`, with which a browser would silently cut what is pasted."""
        return {"rows": 7, "dir": "auto"}


class GeneralForm(forms.Form):
    instructions = LongText(
        label=_("Personal instructions"),
        required=False,
        max_length=MAX_INSTRUCTIONS_LENGTH,
        widget=forms.Textarea(
            {"placeholder": _("I work in finance. Keep answers short, and use British spelling.")}
        ),
    )
    enter_while_live = forms.ChoiceField(choices=Enter.choices)
    time_zone = forms.ChoiceField(
        label=_("Time zone"), required=False, help_text=_("Agents are told the date in it.")
    )

    def __init__(self, data: QueryDict | None, profile: Profile) -> None:
        initial = {
            "instructions": profile.instructions,
            "enter_while_live": profile.enter_while_live,
            "time_zone": profile.time_zone if profile.fixes_time_zone else "",
        }
        super().__init__(data, initial=initial)
        zones = self.fields["time_zone"]
        assert isinstance(zones, forms.ChoiceField)
        named = [(name, name.replace("_", " ")) for name in sorted(known_time_zones())]
        zones.choices = [("", _("The same as my browser")), *named]

    def changes(self) -> dict[str, Any]:
        """Returns the profile's new values. With no zone chosen, the last known one stays."""
        changes = dict(self.cleaned_data)
        zone = changes.pop("time_zone")
        return changes | {"fixes_time_zone": bool(zone)} | ({"time_zone": zone} if zone else {})


class PromptForm(forms.Form):
    name = forms.CharField(
        label=_("Name"),
        max_length=MAX_PROMPT_NAME_LENGTH,
        help_text=_("Type / and any part of it in the message box."),
        widget=forms.TextInput({"autofocus": True, "autocomplete": "off", "dir": "auto"}),
    )
    text = LongText(
        label=_("Prompt"),
        max_length=MAX_PROMPT_LENGTH,
        help_text=_("It is put into the box, where you can add to it before you send."),
    )
