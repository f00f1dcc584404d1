"""The staff console, its audit log, and allowances. Its Stop buttons post to the API."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from agents import db
from agents.models import Allowance, AuditEntry, Run
from agents.models.users import person_called
from agents.runs import oversight
from agents.runs.allowances import ALLOWANCE_FIELDS, remove_allowance, set_allowance
from agents.runs.loop_watch import current_loops, providers_of
from agents.runs.pause import is_paused, set_paused
from agents.runs.unpriced import unpriced_under_allowances
from agents.web.access import is_staff, page, staff_action, staff_fragment
from agents.web.inputs import posted
from agents.web.language import in_language
from agents.web.saving import say_once

RECENT_ENTRIES = 5
ENTRIES_PER_PAGE = 50


class AllowanceForm(forms.ModelForm[Allowance]):
    class Meta:
        model = Allowance
        fields = ALLOWANCE_FIELDS

    person = forms.ModelChoiceField(
        User.objects.filter(deletion=None).order_by("username"),
        label=_("Person"),
        to_field_name="username",
        required=False,
        empty_label=_("Everybody else"),
    )


@require_safe
@page(is_staff)
def console(request: HttpRequest, user: User) -> HttpResponse:
    return render(request, "console/page.html", _live_context(user))


@staff_fragment
async def live(request: HttpRequest, user: User) -> HttpResponse:
    draw = in_language(lambda: render(None, "console/live.html", _live_context(user)))
    return await db.read_slowly(draw)


@staff_action
async def pause(request: HttpRequest, user: User) -> None:
    await db.write(set_paused, user, request.POST.get("paused") == "true")


@require_safe
@page(is_staff)
def audit_log(request: HttpRequest, user: User) -> HttpResponse:
    shown = Paginator(AuditEntry.objects.all(), ENTRIES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "console/audit.html", {"page": shown})


@page(is_staff)
def allowances(request: HttpRequest, user: User) -> HttpResponse:
    listed = Allowance.objects.select_related("user").order_by("user__username")
    figures = {each.user.username if each.user else "": each.figures_as_text for each in listed}
    name = str(person_called(request.GET.get("person", "")) or "")
    # Somebody with no allowance of their own is shown the one that applies to them.
    initial = {**figures.get(name, figures.get("", {})), "person": name}
    form = AllowanceForm(posted(request), initial=initial)
    is_removing = "remove" in request.POST
    if form.is_valid() or (is_removing and "person" in form.cleaned_data):
        person = form.cleaned_data.pop("person")
        if is_removing:
            remove_allowance(user, person)
            say_once(request, gettext("The allowance has been removed."))
        else:
            set_allowance(user, person, form.cleaned_data)
            say_once(request, gettext("The allowances have been saved."))
        return redirect("allowances")
    unpriced = unpriced_under_allowances()
    context = {"form": form, "allowances": listed, "figures": figures, "unpriced": unpriced}
    return render(request, "console/allowances.html", context)


def _live_context(user: User) -> dict[str, Any]:
    runs, loops = oversight.live_runs(), current_loops(Run.objects.all())
    # A loop keeps its person and its agent among the targets between its calls too.
    looping = [loop.run for loop in loops if not loop.block]
    people = [run.user.username for run in (*(live.run for live in runs), *looping)]
    agents = [*(agent for live in runs for agent in live.agents), *(run.agent for run in looping)]
    providers = [*(each for live in runs for each in live.providers), *providers_of(looping)]
    return {
        "user": user,
        "live_count": len(runs),
        "runs": [live for live in runs if not live.run.loop_id],
        "loops": loops,
        "targets": {
            "user": {name: name for name in people},
            "agent": {agent.pk: agent.name_with_maker for agent in agents if not agent.is_bare},
            "provider": {provider.pk: provider.name for provider in providers},
        },
        "is_paused": is_paused(),
        "entries": AuditEntry.objects.all()[:RECENT_ENTRIES],
    }
