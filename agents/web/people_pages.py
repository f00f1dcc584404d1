"""The admin's pages for people, invites and groups."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.models import Group, User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from agents.models.invite import MAX_NOTE_LENGTH
from agents.people import invites, resets, roster
from agents.people.addresses import link_to_show
from agents.people.forms import EMAIL_HELP, MAX_EMAIL_LENGTH, STAFF_HELP, PersonForm
from agents.web.access import is_superuser, page
from agents.web.refusals import shown_as_banner, shown_in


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


@page(is_superuser)
def people(request: HttpRequest, user: User) -> HttpResponse:
    form = PersonForm(request.POST if request.method == "POST" else None)
    # Or the page would open scrolled past a long list.
    form.fields["username"].widget.attrs["autofocus"] = form.is_bound
    if form.is_valid():
        name = form.save().username
        messages.success(request, gettext("%(name)s can now sign in.") % {"name": name})
        return redirect("people")
    return render(request, "accounts/people.html", {"form": form, "people": roster.everybody()})


@page(is_superuser)
def person(request: HttpRequest, user: User, pk: int) -> HttpResponse:
    shown = get_object_or_404(User, pk=pk)
    form = _details_form(shown, request if request.method == "POST" else None)
    if form.is_valid():
        with shown_in(form):
            roster.change(user, shown, **form.cleaned_data)
            messages.success(request, gettext("%(name)s has been saved.") % {"name": shown})
            return redirect("people")
    return render(request, "accounts/person.html", {"form": form, "person": shown})


@require_POST
@page(is_superuser)
def set_active(request: HttpRequest, user: User, pk: int, is_active: bool) -> HttpResponse:
    with shown_as_banner(request):
        roster.change(user, get_object_or_404(User, pk=pk), is_active=is_active)
    return redirect("person", pk)


@require_POST
@page(is_superuser)
def reset_link(request: HttpRequest, user: User, pk: int) -> HttpResponse:
    shown = get_object_or_404(User, pk=pk)
    context = {"form": _details_form(shown), "person": shown}
    with shown_as_banner(request):
        link = link_to_show(request, "reset_password", resets.secret_for(shown))
        return render(request, "accounts/person.html", {**context, "secret": link})
    return redirect("person", pk)


@page(is_superuser)
def list_invites(request: HttpRequest, user: User) -> HttpResponse:
    form, link = InviteForm(request.POST if request.method == "POST" else None), None
    if form.is_valid():
        with shown_in(form):
            # Not after a redirect, for which the secret would have to be stored.
            link = link_to_show(request, "join", invites.make(user, **form.cleaned_data)[1])
            form = InviteForm()
    context = {"form": form, "secret": link, "invites": invites.listed()}
    return render(request, "accounts/invites.html", context)


@require_POST
@page(is_superuser)
def revoke_invite(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    invites.revoke(pk)
    messages.success(request, gettext("The invite has been revoked."))
    return redirect("invites")


@page(is_superuser)
def groups(request: HttpRequest, user: User) -> HttpResponse:
    form = GroupForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with shown_in(form):
            roster.make_group(form.cleaned_data["name"])
            return redirect("groups")
    return render(request, "accounts/groups.html", {"form": form, "groups": roster.all_groups()})


@require_POST
@page(is_superuser)
def delete_group(request: HttpRequest, user: User, pk: int) -> HttpResponse:
    roster.delete_group(pk)
    messages.success(request, gettext("The group has been deleted."))
    return redirect("groups")


def _details_form(shown: User, posted: HttpRequest | None = None) -> DetailsForm:
    initial = {"email": shown.email, "is_staff": shown.is_staff, "groups": shown.groups.all()}
    return DetailsForm(posted.POST if posted else None, initial=initial)
