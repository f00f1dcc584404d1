"""Where staff offer a provider's models, and correct what is known of them."""

from uuid import UUID

from asgiref.sync import async_to_sync
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from agents import db
from agents.errors import RunFailure
from agents.forms.provider_model import ProviderModelForm, as_refusal, check_ids, checked_name
from agents.loop import provider_checks
from agents.models import Provider, ProviderModel
from agents.runs.unpriced import unpriced_under_allowances
from agents.web.access import is_staff, page, staff_action
from agents.web.inputs import posted
from agents.web.language import in_language
from agents.web.saving import say_once
from agents.web.translating import translated

MODELS_PER_PAGE = 50


@page(is_staff)
def list_models(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    provider = Provider.objects.find(pk)
    if provider.kind == Provider.Kind.LOCAL:
        named = {"name": ProviderModel.LOCAL_NAME}
        return redirect(reverse("edit_provider_model", args=[pk], query=named))
    if request.method == "POST":
        _list_again(request, provider)
        return redirect("provider_models", pk)
    every, query = provider.known_models(), request.GET.get("q", "")
    offered = [model for model in every if model.is_offered]
    shows_offered = request.GET.get("show") == "offered"
    words = query.casefold().split()[:20]
    found = [
        model
        for model in (offered if shows_offered else every)
        if all(word in model.name.casefold() for word in words)
    ]
    shown = Paginator(found, MODELS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "provider": provider,
        "query": query,
        "shows_offered": shows_offered,
        "has_models": bool(every),
        "page": shown,
        "rows": [_row(provider, model) for model in shown],
        "unpriced": unpriced_under_allowances(provider),
    }
    return render(request, "providers/models.html", context)


@staff_action
async def offer(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    def store_and_draw() -> HttpResponse:
        provider, is_offered = Provider.objects.find(pk), request.POST.get("is_offered") == "true"
        with as_refusal():
            name = checked_name(request.POST.get("name", ""), provider)
            check_ids(provider, provider.name, [name] if is_offered else [])
        change = {"is_offered": is_offered}
        model = provider.model_settings.update_or_create(name=name, defaults=change)[0]
        context = {"provider": provider, "row": _row(provider, model)}
        return render(None, "providers/model_row.html", context)

    return await db.write_apart(in_language(store_and_draw))


@page(is_staff)
def edit_model(request: HttpRequest, user: User, pk: UUID) -> HttpResponse:
    provider = Provider.objects.find(pk)
    try:
        model = provider.settings_for(checked_name(request.GET.get("name", ""), provider))
    except ValidationError as error:
        say_once(request, error.messages[0], messages.WARNING)
        return redirect("provider_models", pk)
    rows, named = provider.model_settings.filter(name=model.name), {"name": model.name}
    if "forget" in request.POST:
        rows.forget_refusals()
        say_once(request, _("Its next call starts afresh."))
        return redirect(request.get_full_path())
    if "remove" in request.POST:
        rows.delete()
        say_once(request, _("What was set for %(name)s has been removed.") % named)
        return redirect("provider_models", pk)
    is_new = model.name not in {each.name for each in provider.known_models()}
    unpriced = unpriced_under_allowances(provider)
    warning = next((each.warning for each in unpriced if each.model == model.name), "")
    context = {"provider": provider, "is_new": is_new, "warning": warning, **_row(provider, model)}
    initial = {"is_offered": True} if is_new else {}
    form = ProviderModelForm(posted(request), instance=model, initial=initial)
    if not form.is_valid():
        return render(request, "providers/model.html", {**context, "form": form})
    form.store()
    say_once(request, _("%(name)s has been saved.") % named)
    return redirect(reverse("edit_provider_model", args=[pk], query=named))


def _row(provider: Provider, model: ProviderModel) -> dict[str, object]:
    return {"model": model, "facts": provider.facts_about(model.name, model)}


def _list_again(request: HttpRequest, provider: Provider) -> None:
    try:
        async_to_sync(provider_checks.discover_models)(provider)
    except RunFailure as failure:
        warning = _("Its models could not be listed.")
        say_once(request, f"{warning} {translated(failure.message)}", messages.WARNING)
    else:
        say_once(request, _("The list is up to date."))
