"""The checks on an account's details, which the pages and the API share."""

from typing import Any

from django import forms
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.core.validators import MaxLengthValidator
from django.utils.translation import gettext_lazy as _

from agents.models.users import is_taken

MAX_PASSWORD_LENGTH = 1000
MAX_EMAIL_LENGTH = 254
STAFF_HELP = _("Staff manage agents and models, read any chat and stop any run.")
EMAIL_HELP = _("Optional. It is used to reset a password, and for notifications if asked.")


class BoundedPasswords(forms.BaseForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            if isinstance(field.widget, forms.PasswordInput):
                field.validators = [*field.validators, MaxLengthValidator(MAX_PASSWORD_LENGTH)]


class FreeUsername(forms.BaseForm):
    """Refuses a username that somebody else has in any letter case, unless it is unchanged."""

    instance: User

    def clean_username(self) -> str:
        username: str = self.cleaned_data["username"]
        if username != self.instance.username and is_taken(username, besides=self.instance):
            raise self.instance.unique_error_message(User, ["username"])
        return username


class FirstAdminForm(FreeUsername, UserCreationForm):  # type: ignore[type-arg]
    pass


class NewcomerForm(BoundedPasswords, FreeUsername, UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username", "email"]
        labels = {"email": _("Email")}
        help_texts = {"username": "", "email": EMAIL_HELP}


class PersonForm(NewcomerForm):
    class Meta(NewcomerForm.Meta):
        fields = ["username", "email", "is_staff"]
        labels = {**NewcomerForm.Meta.labels, "is_staff": _("Staff")}
        help_texts = {**NewcomerForm.Meta.help_texts, "is_staff": STAFF_HELP}


class NewPasswordForm(BoundedPasswords, SetPasswordForm):  # type: ignore[type-arg]
    pass


class EmailForm(forms.Form):
    email = forms.EmailField(label=_("Email"), max_length=MAX_EMAIL_LENGTH)
