"""Takes a person to the OpenID Connect provider and back. Its client is imported on first use."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from agents.errors import Refusal
from agents.people import identities, invites
from agents.web.access import page
from agents.web.inputs import local_path_in
from agents.web.people.refusals import dead_end, shown_as_banner
from agents.web.redirects import leave_for

MAX_NEXT_LENGTH = 2000


@require_POST
@never_cache
def sign_in(request: HttpRequest) -> HttpResponse:
    _require_provider()
    target = local_path_in(request.POST, "next")
    purpose = {"next": target if 0 < len(target) <= MAX_NEXT_LENGTH else "/"}
    if secret := request.POST.get("invite"):
        try:
            purpose["invite"] = str(invites.find(secret).pk)
        except Refusal as refusal:
            return dead_end(request, _("This link no longer works"), refusal)
    return _leave(request, purpose)


@require_POST
@page()
def connect(request: HttpRequest, user: User) -> HttpResponse:
    _require_provider()
    return _leave(request, {"connect": user.pk})


@require_POST
@page()
def disconnect(request: HttpRequest, user: User) -> HttpResponse:
    _require_provider()
    with shown_as_banner(request):
        identities.disconnect(user)
    return redirect("password")


@require_GET
@never_cache
def callback(request: HttpRequest) -> HttpResponse:
    _require_provider()
    from agents.people import oidc

    try:
        identity, purpose = oidc.finish(request)
        if "connect" not in purpose:
            login(request, identities.admit(identity, purpose.get("invite")))
            return redirect(purpose["next"])
    except Refusal as refusal:
        return dead_end(request, _("That did not work"), refusal)
    if isinstance(request.user, User) and request.user.pk == purpose["connect"]:
        with shown_as_banner(request):
            identities.connect(request.user, identity)
            messages.success(request, _("Your identity has been connected."))
    return redirect("password")


def _leave(request: HttpRequest, purpose: dict[str, Any]) -> HttpResponse:
    from agents.people import oidc

    try:
        url = oidc.begin(request, purpose)
    except Refusal as refusal:
        return dead_end(request, _("That did not work"), refusal)
    return leave_for(request, url, settings.OIDC_NAME)


def _require_provider() -> None:
    if not settings.OIDC_ISSUER:
        raise Http404
