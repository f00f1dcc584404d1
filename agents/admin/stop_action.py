from typing import Any

from asgiref.sync import async_to_sync
from django.contrib.admin import ModelAdmin
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from agents.admin.auditing import staff_of
from agents.models.run import Run, RunQuerySet
from agents.runner.lifecycle import current_runner
from agents.runs.stopping import StopRequest


def stop_and_report(admin: "ModelAdmin[Any]", request: HttpRequest, runs: RunQuerySet) -> None:
    run_ids = list(runs.live().values_list("pk", flat=True))
    chosen = Run.objects.filter(pk__in=runs.values("pk"))
    stop = StopRequest(by=staff_of(request), loops_among=chosen.all)
    count = len(async_to_sync(current_runner().stop)(run_ids, stop))
    stopped = f"Stopped {count} run{pluralize(count)}."
    admin.message_user(request, stopped if count else "None of them had a live run.")
