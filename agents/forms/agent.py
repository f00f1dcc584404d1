from typing import Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from agents.forms.starters import StarterLines
from agents.forms.tool_picker import ToolPickerForm
from agents.models import Agent


class AgentForm(ToolPickerForm):
    starters = StarterLines(
        label=_("Starters"),
        required=False,
        help_text=_("First messages that an empty chat offers. Up to four, one to a line."),
    )

    class Meta:
        model = Agent
        fields = [
            *("id", "name", "description", "instructions", "starters"),
            *("provider", "model", "effort", "temperature", "top_p", "max_output_tokens"),
            *("tools", "approvals", "asks_before_acting"),
            *("delegates", "groups", "max_rounds", "max_depth", "on_stop"),
            *("max_tokens", "max_cost", "max_seconds", "has_firm_limits"),
        ]
        widgets = {
            "instructions": forms.Textarea({"rows": 6}),
            "delegates": forms.CheckboxSelectMultiple,
            "groups": forms.CheckboxSelectMultiple,
        }
        labels = {
            "id": _("Id"),
            "name": _("Name"),
            "description": _("Description"),
            "instructions": _("Instructions"),
            "provider": _("Provider"),
            "model": _("Model"),
            "temperature": _("Temperature"),
            "on_stop": _("On stop"),
        }
        help_texts = {
            "id": _("Letters, digits and hyphens. It cannot be changed later."),
            "description": _(
                "Shown in an empty chat, and to agents that may delegate to this one."
            ),
            "instructions": _("What it is for, and how it should answer."),
            "provider": "",
            "effort": _("For a model that reasons."),
            "on_stop": "",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        fields["provider"].empty_label = _("The default")
        fields["effort"].choices = [("", _("The model's own")), *fields["effort"].choices[1:]]
        fields["on_stop"].choices = [("", _("As the button says")), *fields["on_stop"].choices[1:]]
        # A retired delegate stays ticked, so that bringing it back restores it here too.
        ticked = [delegate.pk for delegate in self.initial.get("delegates", [])]
        on_offer = Q(is_retired=False) | Q(pk__in=ticked)
        fields["delegates"].queryset = Agent.objects.of_team().filter(on_offer)
        if self.instance.pk:
            del fields["id"]

    def save(self, commit: bool = True) -> Agent:
        # No change of groups would reopen an agent whose last group was deleted, so this does.
        if "groups" in self.cleaned_data:
            self.instance.is_restricted = bool(self.cleaned_data["groups"])
        return super().save(commit)

    def repeats_what_is_stored(self) -> bool:
        if not self.is_valid() or set(self.changed_data) - {"approvals"}:
            return False
        return set(self.cleaned_data["approvals"]) == set(self.initial["approvals"])
