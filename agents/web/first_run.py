"""The one-time page that creates the admin and picks a model."""

from pathlib import Path

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, get_random_string
from django.views.decorators.cache import never_cache

from agents.errors import Refusal, not_found
from agents.models import Install
from agents.people.forms import FirstAdminForm
from agents.web.inputs import posted
from agents.web.model_form import ModelChoiceForm
from agents.web.people import repeats


def has_admin() -> bool:
    return User.objects.filter(is_superuser=True).exists()


def first_run_path() -> str | None:
    """Returns the link's path, which stays the same across restarts until it has been used."""
    if has_admin():
        return None
    if not _stored_token():
        # An earlier release kept it in this file.
        file = Path(settings.DATA_DIR, "first-run.token")
        token = (file.read_text() if file.exists() else "") or get_random_string(40)
        Install.objects.filter(first_run_token="").update(first_run_token=token)
        file.unlink(missing_ok=True)
    return reverse("first_run", args=[_stored_token()])


@never_cache
@repeats.signs_newcomer_in
def first_run(request: HttpRequest, token: str) -> HttpResponse:
    if not constant_time_compare(token, _stored_token()) or has_admin():
        return _expired(request)
    account = FirstAdminForm(posted(request))
    model = ModelChoiceForm(posted(request))
    if not all([account.is_valid(), model.is_valid()]):
        return render(request, "setup/first_run.html", {"account": account, "model": model})
    account.instance.is_staff = account.instance.is_superuser = True
    try:
        with repeats.remembered(request):
            if not Install.objects.filter(first_run_token=token).update(first_run_token=""):
                raise not_found("link")  # Someone else was quicker.
            admin = account.save()
            model.save()
    except Refusal:
        return _expired(request)
    login(request, admin)
    return redirect("home")


def _expired(request: HttpRequest) -> HttpResponse:
    return render(request, "setup/link_expired.html", status=404)


def _stored_token() -> str:
    return Install.load().first_run_token
