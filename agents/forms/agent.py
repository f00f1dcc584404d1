from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from agents.loop.toolbox import python_tools, tool_choices
from agents.models import Agent
from agents.models.tool_servers import MCP_PREFIX
from agents.runner.lifecycle import current_runner


class AgentForm(forms.ModelForm[Agent]):
    tools = forms.MultipleChoiceField(required=False)
    approvals = forms.MultipleChoiceField(required=False)

    class Meta:
        model = Agent
        fields = [
            *("id", "name", "description", "instructions"),
            *("provider", "model", "effort", "temperature", "top_p", "max_output_tokens"),
            *("tools", "approvals", "delegates", "groups", "max_rounds", "max_depth", "on_stop"),
            *("max_tokens", "max_cost", "max_seconds"),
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
            "provider": "",
            "effort": _("For a model that reasons."),
            "on_stop": "",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: dict[str, Any] = self.fields
        # A tool that has gone stays listed, so that saving the form does not drop it unnoticed.
        gone = dict.fromkeys(self.instance.tools, str(_("Not installed at present.")))
        self.choices = tool_choices()
        self.choices |= {name: words for name, words in gone.items() if name not in self.choices}
        fields["tools"].choices = fields["approvals"].choices = list(self.choices.items())
        fields["provider"].empty_label = _("The default")
        fields["effort"].choices = [("", _("The model's own")), *fields["effort"].choices[1:]]
        fields["on_stop"].choices = [("", _("As the button says")), *fields["on_stop"].choices[1:]]
        # A retired delegate stays ticked, so that bringing it back restores it here too.
        ticked = [delegate.pk for delegate in self.initial.get("delegates", [])]
        fields["delegates"].queryset = Agent.objects.filter(Q(is_retired=False) | Q(pk__in=ticked))
        if self.instance.pk:
            del fields["id"]

    def save(self, commit: bool = True) -> Agent:
        # Also for one whose last group was deleted, which no change of groups would open again.
        if "groups" in self.cleaned_data:
            self.instance.is_restricted = bool(self.cleaned_data["groups"])
        return super().save(commit)

    def repeats_what_is_stored(self) -> bool:
        if not self.is_valid() or set(self.changed_data) - {"approvals"}:
            return False
        return set(self.cleaned_data["approvals"]) == set(self.initial["approvals"])

    def clean_approvals(self) -> list[str]:
        tools = self.cleaned_data.get("tools", [])
        return [name for name in self.cleaned_data["approvals"] if name in tools]

    def tool_rows(self) -> Iterator[dict[str, object]]:
        mcp = current_runner().services.mcp
        for name, description in self.choices.items():
            tool = python_tools().get(name)
            yield {
                "name": name,
                "description": description,
                "is_used": name in (self["tools"].value() or []),
                "asks_first": name in (self["approvals"].value() or []),
                "always_asks": tool and tool.needs_approval,
                "is_unconfigured": tool and not tool.is_available(),
                "left_out": [] if tool else mcp.left_out(name.removeprefix(MCP_PREFIX)),
            }
