"""A person's own API tokens, and for staff everybody's."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from agents.models.token import Token
from agents.people import token_limits, tokens
from agents.runs.limits import standing_of_token
from agents.usage.tokens import spending_of
from agents.web.access import is_staff, page
from agents.web.inputs import local_path_in, posted
from agents.web.people import repeats
from agents.web.people.refusals import shown_as_banner, shown_in
from agents.web.people.token_forms import TokenForm, TokenLimitsForm
from agents.web.saving import say_once

TOKENS_PER_PAGE = 50


@page()
def list_tokens(request: HttpRequest, user: User) -> HttpResponse:
    blank = Token(user=user)
    form, secret = TokenForm(posted(request), blank), None
    if form.is_valid():
        with shown_in(form), repeats.remembered(request) as is_new:
            if not is_new:
                advice = _(
                    "That token has already been made, and is shown only once. "
                    "If you did not copy it, revoke it and make another."
                )
                messages.info(request, advice)
                return redirect("tokens")
            secret = tokens.make(user, form.cleaned_data["name"], form.limits)[1]
            form = TokenForm(None, blank)
    context = {"form": form, "secret": secret, "rows": spending_of(Token.objects.of(user))}
    return render(request, "accounts/tokens.html", context)


@require_safe
@page(is_staff)
def list_all_tokens(request: HttpRequest, user: User) -> HttpResponse:
    every = Token.objects.overseen_by(user).select_related("user")
    shown = Paginator(every, TOKENS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "tokens/all.html", {"page": shown, "rows": spending_of(shown)})


@page()
def limit_token(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    token = Token.objects.overseen_by(user).select_related("user").find(pk)
    list_url = reverse("tokens" if token.user == user else "all_tokens")
    may_limit = token_limits.may_limit(user, token)
    form = TokenLimitsForm(posted(request), token)
    for field in form.fields.values():
        field.disabled = not may_limit
    if may_limit and form.is_valid():
        with shown_in(form):
            token_limits.set_limits(user, pk, form.limits)
            say_once(request, _("The token's limits have been saved."))
            return redirect(list_url)
    context = {"form": form, "token": token, "standing": standing_of_token(token)}
    context |= {"list_url": list_url, "may_limit": may_limit}
    return render(request, "tokens/limits.html", context)


@require_POST
@page()
def pause_token(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    token_limits.pause(user, pk)
    say_once(request, _("The token has been paused, and any answers to it have been stopped."))
    return _back(request)


@require_POST
@page()
def resume_token(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    token = Token.objects.overseen_by(user).find(pk)
    with shown_as_banner(request):
        token_limits.resume(user, token.pk)
        say_once(request, _("The token has been resumed."))
    return _back(request)


@require_POST
@page()
def revoke_token(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    tokens.revoke(user, pk)
    messages.success(request, _("The token has been revoked."))
    return redirect("tokens")


def _back(request: HttpRequest) -> HttpResponse:
    return redirect(local_path_in(request.POST, "next") or "tokens")
