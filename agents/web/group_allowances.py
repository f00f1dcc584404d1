"""The pages on which staff set what a group's members may spend between them."""

from django import forms
from django.contrib.auth.models import Group, User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from agents.models import GroupAllowance
from agents.models.spending import ALLOWANCE_FIELDS
from agents.people.roster import all_groups
from agents.runs.allowances import remove_group_allowance, set_group_allowance
from agents.runs.limits import first_met, standing_of_group
from agents.runs.unpriced import unpriced_under_allowances
from agents.web.access import is_staff, page
from agents.web.inputs import posted
from agents.web.saving import say_once


class GroupAllowanceForm(forms.ModelForm[GroupAllowance]):
    class Meta:
        model = GroupAllowance
        fields = ALLOWANCE_FIELDS


@require_safe
@page(is_staff)
def list_groups(request: HttpRequest, user: User) -> HttpResponse:
    groups = all_groups().select_related("allowance")
    used_up = set(filter(_has_used_up_allowance, groups))
    context = {"groups": groups, "used_up": used_up, "unpriced": unpriced_under_allowances()}
    return render(request, "console/group_allowances.html", context)


@page(is_staff)
def edit(request: HttpRequest, user: User, pk: int) -> HttpResponse:
    group = get_object_or_404(Group, pk=pk)
    stored = GroupAllowance.objects.filter(group=group).first()
    form = GroupAllowanceForm(posted(request), initial=stored.figures_as_text if stored else {})
    if "remove" in request.POST:
        remove_group_allowance(user, group)
        say_once(request, _("The allowance has been removed."))
    elif form.is_valid():
        set_group_allowance(user, group, form.cleaned_data)
        say_once(request, _("The allowances have been saved."))
    else:
        standing = standing_of_group(group.pk, group.name, stored) if stored else []
        context = {"form": form, "group": group, "stored": stored, "standing": standing}
        return render(request, "console/group_allowance.html", context)
    return redirect("group_allowances")


def _has_used_up_allowance(group: Group) -> bool:
    allowance = getattr(group, "allowance", None)
    return bool(allowance and first_met(standing_of_group(group.pk, group.name, allowance)))
