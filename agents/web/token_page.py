"""A person's own API tokens."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from agents.models.token import MAX_NAME_LENGTH, Token
from agents.people import tokens
from agents.web.access import page
from agents.web.refusals import shown_in


class TokenForm(forms.Form):
    name = forms.CharField(
        label=_("Name"), help_text=_("What will use it."), max_length=MAX_NAME_LENGTH
    )


@page()
def list_tokens(request: HttpRequest, user: User) -> HttpResponse:
    form, secret = TokenForm(request.POST if request.method == "POST" else None), None
    if form.is_valid():
        with shown_in(form):
            secret = tokens.make(user, form.cleaned_data["name"])[1]
            form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": Token.objects.of(user)}
    return render(request, "accounts/tokens.html", context)


@require_POST
@page()
def revoke_token(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    tokens.revoke(user, pk)
    messages.success(request, gettext("The token has been revoked."))
    return redirect("tokens")
