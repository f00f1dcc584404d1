"""An admin makes an invite, and a visitor accepts it."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agents.errors import Refusal
from agents.people import identities, invites
from agents.people.addresses import link_to_show
from agents.people.forms import NewcomerForm
from agents.web.access import is_superuser, page
from agents.web.inputs import posted
from agents.web.people import repeats
from agents.web.people.forms import InviteForm
from agents.web.people.refusals import dead_end, shown_in


@page(is_superuser)
def list_invites(request: HttpRequest, user: User) -> HttpResponse:
    form, link = InviteForm(posted(request)), None
    if form.is_valid():
        with shown_in(form), repeats.remembered(request) as is_new:
            if not is_new:
                advice = _(
                    "That link has already been made, and is shown only once. "
                    "If you did not copy it, revoke it and make another."
                )
                messages.info(request, advice)
                return redirect("invites")
            # The link is shown at once, since a redirect would need its secret to be stored.
            link = link_to_show(request, "join", invites.make(user, **form.cleaned_data)[1])
            form = InviteForm()
    context = {"form": form, "secret": link, "invites": invites.listed()}
    return render(request, "accounts/invites.html", context)


@require_POST
@page(is_superuser)
def revoke_invite(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    invites.revoke(pk, by=user)
    messages.success(request, _("The invite has been revoked."))
    return redirect("invites")


@never_cache
@repeats.signs_newcomer_in
def join(request: HttpRequest) -> HttpResponse:
    secret = request.GET.get("secret", "")
    try:
        invite = invites.find(secret)
    except Refusal as refusal:
        return dead_end(request, _("This link no longer works"), refusal)
    form = NewcomerForm(posted(request))
    if form.is_valid():
        with shown_in(form):
            newcomer = form.save(commit=False)
            with repeats.remembered(request):
                invites.accept(invite.pk, newcomer)
            login(request, newcomer)
            return redirect("home")
    context = {"form": form, "invite": secret, "provider": identities.provider_name()}
    return render(request, "accounts/join.html", context)
