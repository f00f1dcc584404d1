"""The General page: personal instructions, what Enter does, the time zone and the language."""

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agents.models.profile import change_profile, profile_of
from agents.web.access import page
from agents.web.inputs import posted
from agents.web.saving import say_once
from agents.web.settings.forms import GeneralForm


@page()
def general(request: HttpRequest, user: User) -> HttpResponse:
    form = GeneralForm(posted(request), profile_of(user))
    if form.is_valid():
        change_profile(user, form.changes())
        say_once(request, _("Your settings have been saved."))
        return redirect("settings")
    return render(request, "settings/general.html", {"form": form})
