"""An agent's form for its maker, which offers only what is open to them."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from agents.errors import Refusal
from agents.forms.agent import AgentForm
from agents.models import Agent, MemberLimits, Provider
from agents.models.choice import model_id
from agents.runs.choosing import not_offered, offered_models
from agents.runs.own_rules import LIMIT_FIELDS, is_model_open


class OwnAgentForm(AgentForm):
    """The instance has an owner. The id is generated, and sharing has a form of its own."""

    offered_model = forms.ChoiceField(label=_("Model"), required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in ("id", "provider", "model", "groups"):
            self.fields.pop(name, None)
        assert self.instance.owner
        self.maker: User = self.instance.owner
        self._offer_models()
        self._offer_delegates()
        self._bound_limits()

    def choice_for(self, provider: Provider | None, model: str) -> str:
        """Finds the choice for the API's provider and model, or for an id of /api/models."""
        if model in self._models and not provider:
            return model
        default = Provider.objects.default()
        provider = provider or default
        if provider == default and not model:
            return ""
        name = model or (provider.usual_model if provider else "")
        if (choice := model_id(provider, name)) and choice in self._models:
            return choice
        if not (provider and name and is_model_open(provider, name, self.maker)):
            raise Refusal(403, "model_not_allowed", not_offered(name or str(provider)))
        # It is the default model by its name, which the page has no need to offer.
        self._models[choice] = provider, name
        field: Any = self.fields["offered_model"]
        field.choices = [*field.choices, (choice, choice)]
        return choice

    def clean_offered_model(self) -> str:
        choice: str = self.cleaned_data["offered_model"]
        self.instance.provider, self.instance.model = self._models[choice]
        return choice

    def _offer_models(self) -> None:
        """A withdrawn model stays on offer, so that other edits can be saved. No run uses it."""
        agent, offered = self.instance, offered_models(self.maker)
        self._models: dict[str, tuple[Provider | None, str]] = {"": (None, "")}
        self._models |= {choice: (row.provider, row.name) for choice, row in offered.items()}
        labels = {"": _("The default, or whichever people pick"), **{id: id for id in offered}}
        self.initial["offered_model"] = held = model_id(agent.provider, agent.model)
        if held not in labels:
            self._models[held] = agent.provider, agent.model
            is_open = is_model_open(agent.provider, agent.model, self.maker)
            labels[held] = held if is_open else _("%(name)s (no longer offered)") % {"name": held}
        field: Any = self.fields["offered_model"]
        field.choices = list(labels.items())

    def _offer_delegates(self) -> None:
        ticked = [delegate.pk for delegate in self.initial.get("delegates", [])]
        on_offer = Q(pk__in=Agent.objects.usable_by(self.maker)) | Q(pk__in=ticked)
        field: Any = self.fields["delegates"]
        field.queryset = Agent.objects.filter(on_offer).select_related("owner")
        field.label_from_instance = lambda agent: agent.name_with_maker

    def _bound_limits(self) -> None:
        limits = MemberLimits.load()
        for name in LIMIT_FIELDS:
            if (most := getattr(limits, name)) is None:
                continue
            field = self.fields[name]
            field.validators.append(MaxValueValidator(most))
            field.widget.attrs["max"] = most
            if not field.required:
                field.widget.attrs["placeholder"] = f"{float(most):.15g}"
            elif field.initial is not None:
                field.initial = min(field.initial, most)
            if self.initial.get(name) is not None:
                self.initial[name] = min(self.initial[name], most)


class MemberLimitsForm(forms.ModelForm[MemberLimits]):
    class Meta:
        model = MemberLimits
        fields = ["max_agents", *LIMIT_FIELDS]
        help_texts = {"max_agents": _("With 0, nobody can make another.")}


def form_for(agent: Agent, data: Any = None) -> AgentForm:
    return (OwnAgentForm if agent.owner_id else AgentForm)(data, instance=agent)
