"""Django's admin, as a second way to sign in."""

from django.apps import apps
from django.contrib.admin import AdminSite
from django.contrib.admin.forms import AdminAuthenticationForm

from agents.web.accounts import SignInForm


class AdminSignInForm(SignInForm, AdminAuthenticationForm):
    pass


def adapt_admin(site: AdminSite) -> None:
    """Throttles its sign-in, and takes out the pages that allauth adds."""
    site.login_form = AdminSignInForm
    for model in apps.get_models():
        if model.__module__.startswith("allauth.") and site.is_registered(model):
            site.unregister(model)
