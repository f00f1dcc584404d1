"""The Model page, and the local model's progress, which chats show too."""

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from agents import db
from agents.local.supervisor import Stage
from agents.models import Provider
from agents.runner.lifecycle import current_runner
from agents.web.access import fragment, is_staff, page, staff_action
from agents.web.inputs import posted
from agents.web.model_form import ModelChoiceForm
from agents.web.saving import say_once


@page(is_staff)
def choose_model(request: HttpRequest, user: User) -> HttpResponse:
    form = ModelChoiceForm(posted(request))
    if form.is_valid():
        form.save()
        say_once(request, _("The model has been saved."))
        return redirect("model")
    return render(request, "setup/model.html", {"model": form, "providers": Provider.objects.all()})


@fragment
async def progress(request: HttpRequest, user: User) -> HttpResponse:
    return _progress(user)


@staff_action
async def start(request: HttpRequest, user: User) -> HttpResponse:
    local_model = current_runner().services.targets.local_model
    if provider := await db.read(Provider.objects.filter(kind=Provider.Kind.LOCAL).first):
        local_model.start(provider.gguf_path, provider.model)
        current_runner().share_model_change()
    return _progress(user)


@staff_action
async def cancel(request: HttpRequest, user: User) -> HttpResponse:
    local_model = current_runner().services.targets.local_model
    if local_model.status.is_busy:
        await local_model.stop(Stage.PAUSED)
        current_runner().share_model_change()
    return _progress(user)


def _progress(user: User) -> HttpResponse:
    context = {"local": current_runner().services.targets.local_model.status, "user": user}
    return render(None, "setup/progress.html", context)
