"""The pages on which an admin manages people and groups."""

from django.contrib import messages
from django.contrib.auth.models import User
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agents.people import resets, roster
from agents.people.addresses import link_to_show
from agents.people.forms import PersonForm
from agents.web.access import is_superuser, page
from agents.web.inputs import posted
from agents.web.people import repeats
from agents.web.people.forms import DetailsForm, GroupForm
from agents.web.people.refusals import shown_as_banner, shown_in


@page(is_superuser)
def people(request: HttpRequest, user: User) -> HttpResponse:
    form = PersonForm(posted(request))
    # Autofocus would otherwise open the page scrolled past a long list.
    form.fields["username"].widget.attrs["autofocus"] = form.is_bound
    if form.is_valid():
        with shown_in(form):
            roster.add(newcomer := form.save(commit=False), by=user)
            messages.success(request, _("%(name)s can now sign in.") % {"name": newcomer})
            return redirect("people")
    return render(request, "accounts/people.html", {"form": form, "people": roster.everybody()})


@page(is_superuser)
def person(request: HttpRequest, user: User, pk: int) -> HttpResponse:
    shown = get_object_or_404(roster.everybody(), pk=pk)
    initial = model_to_dict(shown)
    form = DetailsForm(posted(request), initial=initial)
    if form.is_valid():
        with shown_in(form):
            roster.change(user, shown, **form.cleaned_data)
            messages.success(request, _("%(name)s has been saved.") % {"name": shown})
            return redirect("people")
    return render(request, "accounts/person.html", {"form": form, "person": shown})


@require_POST
@page(is_superuser)
def set_active(request: HttpRequest, user: User, pk: int, is_active: bool) -> HttpResponse:
    with shown_as_banner(request):
        roster.change(user, get_object_or_404(roster.everybody(), pk=pk), is_active=is_active)
    return redirect("person", pk)


@require_POST
@page(is_superuser)
def reset_link(request: HttpRequest, user: User, pk: int) -> HttpResponse:
    shown = get_object_or_404(roster.everybody(), pk=pk)
    context = {"form": DetailsForm(initial=model_to_dict(shown)), "person": shown}
    with shown_as_banner(request), repeats.remembered(request) as is_new:
        if is_new:
            link = link_to_show(request, "reset_password", resets.hand_out(user, shown))
            return render(request, "accounts/person.html", {**context, "secret": link})
    return redirect("person", pk)


@page(is_superuser)
def groups(request: HttpRequest, user: User) -> HttpResponse:
    form = GroupForm(posted(request))
    if form.is_valid():
        with shown_in(form):
            roster.make_group(form.cleaned_data["name"], by=user)
            return redirect("groups")
    return render(request, "accounts/groups.html", {"form": form, "groups": roster.all_groups()})


@require_POST
@page(is_superuser)
def delete_group(request: HttpRequest, user: User, pk: int) -> HttpResponse:
    roster.delete_group(pk, by=user)
    messages.success(request, _("The group has been deleted."))
    return redirect("groups")
