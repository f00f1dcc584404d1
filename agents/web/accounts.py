"""Signing in, and changing one's password."""

from typing import Any

from django.contrib.auth import views as auth_views
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpResponse
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy as _

from agents.errors import Refusal
from agents.models.users import person_called
from agents.people import identities, throttling
from agents.people.addresses import client_of
from agents.people.forms import BoundedPasswords, PersonForm
from agents.people.throttling import SIGN_IN_BY_ADDRESS, SIGN_IN_BY_NAME
from agents.web.first_run import has_admin
from agents.web.people.roster import people

# The first release had PersonForm and people here.
__all__ = ["PasswordView", "PersonForm", "SignInForm", "SignInView", "people"]


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        name = self.cleaned_data.get("username")
        if name is None or not self.cleaned_data.get("password"):
            return self.cleaned_data
        assert self.request
        # Every spelling of a name shares one count, and older namesakes each keep their own.
        person = person_called(name)
        if person:
            self.cleaned_data["username"] = person.username
        name = person.username if person else name.lower()
        client = client_of(self.request)
        try:
            throttling.attempt({SIGN_IN_BY_NAME: name, SIGN_IN_BY_ADDRESS: client})
        except Refusal as refusal:
            raise ValidationError(refusal.message, code="throttled") from None
        cleaned = super().clean()
        throttling.forget(SIGN_IN_BY_NAME, name)
        if client:  # A reset would let one good account pay for guesses at the others.
            throttling.take_back(SIGN_IN_BY_ADDRESS, client)
        return cleaned


class SignInView(auth_views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        ours = {"has_admin": has_admin(), "provider": identities.provider_name()}
        return super().get_context_data(**kwargs) | ours

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, "throttled"):
            response.status_code = 429
        return response


class ChangePasswordForm(BoundedPasswords, PasswordChangeForm):
    pass


class PasswordView(SuccessMessageMixin, auth_views.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "accounts/password.html"
    form_class = ChangePasswordForm
    success_url = reverse_lazy("password")
    success_message = _("Your password has been changed.")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        if provider := identities.provider_name():
            is_connected = identities.is_connected(context["form"].user)
            context |= {"provider": provider, "is_connected": is_connected}
        return context
