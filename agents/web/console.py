"""The staff console, its audit log, and allowances. Its Stop buttons post to the API."""

from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe

from agents import db
from agents.models import Allowance, AuditEntry
from agents.runs import oversight
from agents.runs.allowances import ALLOWANCE_FIELDS, remove_allowance, set_allowance
from agents.runs.pause import is_paused, set_paused
from agents.web.access import action, is_staff, page, require_staff
from agents.web.language import in_language

RECENT_ENTRIES = 5
ENTRIES_PER_PAGE = 50


class AllowanceForm(forms.ModelForm[Allowance]):
    class Meta:
        model = Allowance
        fields = ALLOWANCE_FIELDS

    person = forms.ModelChoiceField(
        User.objects.order_by("username"),
        label=_("Person"),
        to_field_name="username",
        required=False,
        empty_label=_("Everybody else"),
    )


@require_safe
@page(is_staff)
def console(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "console/page.html", _live_context())


@require_safe
@action
async def live(request: HttpRequest, user: User) -> HttpResponse:
    require_staff(user)
    html = await db.read_slowly(
        in_language(lambda: render_to_string("console/live.html", _live_context()))
    )
    return HttpResponse(html)


@require_POST
@action
async def pause(request: HttpRequest, user: User) -> HttpResponse:
    require_staff(user)
    await db.write(set_paused, user, request.POST.get("paused") == "true")
    return HttpResponse(status=204, headers={"HX-Trigger": "conversation:changed"})


@require_safe
@page(is_staff)
def audit_log(request: HttpRequest, user: User) -> HttpResponse:
    entries = Paginator(AuditEntry.objects.all(), ENTRIES_PER_PAGE)
    return render(
        request, "console/audit.html", {"page": entries.get_page(request.GET.get("page"))}
    )


@page(is_staff)
def allowances(request: HttpRequest, user: User) -> HttpResponse:
    listed = Allowance.objects.select_related("user").order_by("user__username")
    name = request.GET.get("person", "")
    shown = next((a for a in listed if (a.user.username if a.user else "") == name), None)
    data = request.POST if request.method == "POST" else None
    limits = {field: getattr(shown, field, None) for field in ALLOWANCE_FIELDS}
    plain = {field: f"{Decimal(n).normalize():f}" for field, n in limits.items() if n is not None}
    form = AllowanceForm(data, initial={**plain, "person": name})
    if form.is_valid():
        person = form.cleaned_data.pop("person")
        if "remove" in request.POST:
            remove_allowance(user, person)
        else:
            set_allowance(user, person, form.cleaned_data)
        messages.success(request, _("The allowances have been saved."))
        return redirect("allowances")
    return render(request, "console/allowances.html", {"form": form, "allowances": listed})


def _live_context() -> dict[str, Any]:
    runs = oversight.live_runs()
    return {
        "runs": runs,
        "targets": {
            "user": {live.run.user.username: live.run.user.username for live in runs},
            "agent": {agent.pk: agent.name for live in runs for agent in live.agents},
            "provider": {p.pk: p.name for live in runs for p in live.providers},
        },
        "is_paused": is_paused(),
        "entries": AuditEntry.objects.all()[:RECENT_ENTRIES],
    }
