"""Where staff add providers, and try them out."""

from collections.abc import Awaitable
from uuid import UUID

from asgiref.sync import async_to_sync
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agents import db
from agents.errors import RunFailure
from agents.forms.provider import ProviderForm
from agents.llm.presets import PRESETS
from agents.loop import provider_checks
from agents.models import Provider
from agents.runner.lifecycle import current_runner
from agents.runs.hang_ups import PHASES
from agents.web.access import action, is_staff, page, require_staff
from agents.web.translating import translated


@page(is_staff)
def edit_provider(request: HttpRequest, user: User, pk: UUID | None = None) -> HttpResponse:
    stored = Provider.objects.find(pk) if pk else None
    # A copy, since a form that fails still changes its instance.
    instance = Provider.objects.find(pk) if pk else None
    form = ProviderForm(request.POST if request.method == "POST" else None, instance=instance)
    if not form.is_valid():
        addresses = {name: preset.base_url for name, preset in PRESETS.items()}
        context = {"form": form, "addresses": addresses, **(_checks(stored) if stored else {})}
        return render(request, "providers/edit.html", context)
    provider = form.store()
    try:
        async_to_sync(provider_checks.discover_models)(provider)
    except RunFailure as failure:
        warning = _("Saved, but its models could not be listed.")
        messages.warning(request, f"{warning} {translated(failure.message)}")
    else:
        to_choose = len(provider.listed) if not provider.default_model else 0
        saved = _("%(name)s has been saved.") % {"name": provider}
        advice = _("It lists %(count)s models: choose one below.") % {"count": f"{to_choose:,}"}
        messages.success(request, f"{saved} {advice}" if to_choose > 1 else saved)
    return redirect("edit_provider", provider.pk)


@require_POST
@action
async def test_connection(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    require_staff(user)
    provider, targets = await db.read(Provider.objects.find, pk), current_runner().services.targets
    return await _report(provider, provider_checks.try_connection(targets, provider))


@require_POST
@action
async def check_stop(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    require_staff(user)
    provider, targets = await db.read(Provider.objects.find, pk), current_runner().services.targets
    return await _report(provider, provider_checks.run_stop_check(targets, provider))


async def _report(provider: Provider, check: Awaitable[str | None]) -> HttpResponse:
    try:
        outcome = {"success": await check}
    except RunFailure as failure:
        outcome = {"failure": failure.message}
    return HttpResponse(render_to_string("providers/results.html", _checks(provider) | outcome))


def _checks(provider: Provider) -> dict[str, object]:
    findings = {PHASES[phase]: finding for phase, finding in provider.findings.items()}
    return {"provider": provider, "findings": findings}
