"""The page on which a person chooses how they are called back."""

from asgiref.sync import async_to_sync
from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db import connection
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.errors import Refusal
from agents.models import Delivery, Notification, NotificationSettings
from agents.notifications import choices, ways
from agents.web.access import page
from agents.web.inputs import posted
from agents.web.people.refusals import shown_as_banner
from agents.web.saving import say_once
from agents.web.translating import translated

Kind = Notification.Kind


class NotificationsForm(forms.Form):
    kinds = forms.MultipleChoiceField(
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=[
            (Kind.NEEDS_APPROVAL, _("An agent needs my approval or answer")),
            (Kind.LIMIT, _("An answer nears or reaches a limit")),
            (Kind.FAILED, _("An answer fails")),
            (Kind.DONE, _("An answer is finished")),
        ],
    )
    by_mail = forms.BooleanField(label=_("Send me mail"), required=False)
    webhook_url = forms.CharField(
        label=_("Webhook address"),
        required=False,
        max_length=ways.MAX_URL_LENGTH,
        # This widget never sends its value back.
        widget=forms.PasswordInput(
            {"type": "text", "inputmode": "url", "autocomplete": "off", "data-secret": True}
        ),
    )
    remove_webhook = forms.BooleanField(label=_("Remove the webhook"), required=False)
    includes_text = forms.BooleanField(
        label=_("Include the title of the chat and the start of the answer"),
        required=False,
        help_text=_("Otherwise a notification holds only the name of the agent and a link."),
    )

    def __init__(self, data: QueryDict | None, chosen: NotificationSettings) -> None:
        self.obstacle_to_mail = ways.obstacle_to_mail(chosen.user.email)
        initial = {"kinds": chosen.kinds, "includes_text": chosen.includes_text}
        initial["by_mail"] = chosen.by_mail and not self.obstacle_to_mail
        super().__init__(data, initial=initial)
        self.fields["by_mail"].disabled = bool(self.obstacle_to_mail)

    def changes(self) -> choices.Changes:
        given = dict(self.cleaned_data)
        if not given.pop("remove_webhook"):
            given["webhook_url"] = given["webhook_url"] or None
        return choices.Changes(**given)


@page()
def notifications(request: HttpRequest, user: User) -> HttpResponse:
    chosen = choices.settings_of(user)
    form = NotificationsForm(posted(request), chosen)
    if form.is_valid():
        # Pages share a few connections, and none may be held while another server is awaited.
        connection.close()
        try:
            async_to_sync(choices.change)(request, user, form.changes())
        except Refusal as refusal:
            form.add_error("webhook_url", translated(refusal.message))
        else:
            if "test" in request.POST:
                _send_test(request, user)
            else:
                say_once(request, gettext("Your settings have been saved."))
            return redirect("notifications")
    return render(request, "settings/notifications.html", {"form": form, "chosen": chosen})


def _send_test(request: HttpRequest, user: User) -> None:
    with shown_as_banner(request):
        for way, problem in async_to_sync(choices.send_test)(user).items():
            if problem:
                say_once(request, translated(problem), messages.WARNING)
            elif way == Delivery.Way.MAIL:
                say_once(request, gettext("A test mail has been sent."))
            else:
                say_once(request, gettext("The test has been posted."))
