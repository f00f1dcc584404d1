"""Where staff add providers, and try them out."""

from collections.abc import Awaitable, Callable
from uuid import UUID

from asgiref.sync import async_to_sync
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agents import db
from agents.errors import RunFailure
from agents.forms import provider_removal
from agents.forms.provider import ProviderForm
from agents.llm.presets import PRESETS
from agents.loop import provider_checks
from agents.models import Provider
from agents.runner.lifecycle import current_runner
from agents.runs.hang_ups import PHASES
from agents.runs.retiring import Removal, is_removable
from agents.runs.unpriced import unpriced_under_allowances
from agents.web.access import is_staff, page, staff_action
from agents.web.inputs import posted
from agents.web.language import in_language
from agents.web.people.refusals import shown_in
from agents.web.saving import say_once
from agents.web.translating import translated


@page(is_staff)
def edit_provider(request: HttpRequest, user: User, pk: UUID | None = None) -> HttpResponse:
    stored = Provider.objects.find(pk) if pk else None
    # The form gets a copy, since even a form that fails changes its instance.
    instance = Provider.objects.find(pk) if pk else None
    form = ProviderForm(posted(request), instance=instance)
    if not form.is_valid():
        addresses = {name: preset.base_url for name, preset in PRESETS.items()}
        context: dict[str, object] = {"form": form, "addresses": addresses}
        if stored:
            context |= {**_checks(stored), "is_removable": is_removable(stored)}
            context["unpriced"] = unpriced_under_allowances(stored)
        return render(request, "providers/edit.html", context)
    provider = form.store() if stored else form.store_once()
    try:
        async_to_sync(provider_checks.discover_models)(provider)
    except RunFailure as failure:
        warning = _("Saved, but its models could not be listed.")
        say_once(request, f"{warning} {translated(failure.message)}", messages.WARNING)
    else:
        to_choose = len(provider.listed) if not provider.default_model else 0
        saved = _("%(name)s has been saved.") % {"name": provider}
        advice = _("It lists %(count)s models: choose one below.") % {"count": f"{to_choose:,}"}
        say_once(request, f"{saved} {advice}" if to_choose > 1 else saved)
    return redirect("edit_provider", provider.pk)


@page(is_staff)
def remove_provider(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    if not (provider := Provider.objects.filter(pk=pk).first()):
        return redirect("model")  # There is none after a double click, or the Back button.
    form = provider_removal.NewDefaultForm(provider, posted(request))
    if form.is_valid():
        with shown_in(form):
            provider_removal.remove(user, provider, form.cleaned_data["new_default"])
            say_once(request, _("%(name)s has been removed.") % {"name": provider})
            return redirect("model")
    context = {"form": form, "provider": provider, "removal": Removal.of(provider)}
    return render(request, "providers/remove.html", context)


@staff_action
async def test_connection(request: HttpRequest, user: User, pk: UUID | None = None) -> HttpResponse:  # noqa: PT028  A view.
    return await _report(request, pk, provider_checks.try_connection)


@staff_action
async def check_stop(request: HttpRequest, user: User, pk: UUID | None = None) -> HttpResponse:
    return await _report(request, pk, provider_checks.run_stop_check)


async def _report(
    request: HttpRequest, pk: UUID | None, check: Callable[..., Awaitable[str | None]]
) -> HttpResponse:
    provider, is_saved, faults = await db.read_slowly(in_language(_on_screen), request, pk)
    if faults:
        return render(None, "providers/results.html", {"faults": faults})
    outcome: dict[str, object] = {"is_unsaved": not is_saved}
    try:
        targets = current_runner().services.targets
        outcome["success"] = await check(targets, provider, store=is_saved)
    except RunFailure as failure:
        outcome["failure"] = failure.message
    return render(None, "providers/results.html", _checks(provider) | outcome)


def _on_screen(request: HttpRequest, pk: UUID | None) -> tuple[Provider, bool, list[str]]:
    """Returns the provider as the form has it, whether that is what is saved, and its faults.

    The form's own rules keep a stored key and headers from going to a new address.
    """
    stored = Provider.objects.find(pk) if pk else None
    form = ProviderForm(request.POST, instance=stored)
    if stored and not form.fields.keys() & request.POST.keys():
        return stored, True, []
    faults = [f"{field.label}: {error}" for field in form for error in field.errors]
    faults += map(str, form.non_field_errors())
    return form.instance, bool(stored) and not form.changes_what_is_checked, faults


def _checks(provider: Provider) -> dict[str, object]:
    findings = {PHASES[phase]: finding for phase, finding in provider.findings.items()}
    return {"provider": provider, "findings": findings}
