"""The pages on which somebody who has forgotten their password sets another."""

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from agents.errors import Refusal
from agents.people import resets
from agents.people.addresses import client_of
from agents.people.forms import EmailForm, NewPasswordForm
from agents.web.inputs import posted
from agents.web.people import repeats
from agents.web.people.refusals import dead_end, shown_in


@never_cache
def forgot_password(request: HttpRequest) -> HttpResponse:
    form, is_sent = EmailForm(posted(request)), False
    if form.is_valid():
        with shown_in(form):
            resets.ask_by_mail(form.cleaned_data["email"], client_of(request))
            is_sent = True
    context = {"form": form, "is_sent": is_sent, "sends_mail": settings.SENDS_MAIL}
    return render(request, "accounts/forgot.html", context)


@never_cache
def reset_password(request: HttpRequest) -> HttpResponse:
    secret = request.GET.get("secret", "")
    try:
        person = resets.find(secret)
        form = NewPasswordForm(person, posted(request))
        if form.is_valid():
            changed = form.save(commit=False)
            with repeats.remembered(request):
                resets.finish(secret, changed)
            login(request, person)
            return redirect("home")
    except Refusal as refusal:
        if repeats.was_done(request):
            owner = User.objects.filter(pk=secret.partition(".")[0]).first()
            if owner and repeats.sign_in(request, owner.username, request.POST["new_password1"]):
                return redirect("home")
        return dead_end(request, _("This link no longer works"), refusal)
    return render(request, "accounts/reset.html", {"form": form, "person": person})
