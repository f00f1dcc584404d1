"""The forms that only the pages use. Those shared with the API are in agents/people."""

from django import forms
from django.contrib.auth.models import Group
from django.utils.translation import gettext_lazy as _

from agents.models.invite import MAX_NOTE_LENGTH
from agents.people import invites, roster
from agents.people.forms import EMAIL_HELP, MAX_EMAIL_LENGTH, STAFF_HELP
from agents.web.people.token_forms import TokenForm as TokenForm


class RightsForm(forms.Form):
    is_staff = forms.BooleanField(label=_("Staff"), help_text=STAFF_HELP, required=False)
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), required=False, widget=forms.CheckboxSelectMultiple
    )


class DetailsForm(RightsForm):
    email = forms.EmailField(
        label=_("Email"), help_text=EMAIL_HELP, max_length=MAX_EMAIL_LENGTH, required=False
    )


class InviteForm(RightsForm):
    note = forms.CharField(
        label=_("Who it is for"),
        help_text=_("Optional. Only admins see this."),
        max_length=MAX_NOTE_LENGTH,
        required=False,
    )
    days = forms.IntegerField(
        label=_("Days until it expires"),
        min_value=1,
        max_value=invites.MAX_DAYS,
        initial=invites.DEFAULT_DAYS,
    )


class GroupForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=roster.MAX_GROUP_NAME_LENGTH)
