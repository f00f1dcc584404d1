"""One run with all that describes it, as each send and each stop replies with it."""

from typing import Any
from uuid import UUID

from django.contrib.auth.models import User

from agents.errors import not_found
from agents.models import Run, Step
from agents.models.base import as_uuid
from agents.models.prepared import Prepared

_run = Prepared(lambda pk: Run.objects.select_related("stop__by").filter(pk=pk))
_steps = Prepared(lambda pk: Step.objects.select_related("provider").filter(run=pk))
_visible = Prepared(lambda user, pk: Run.objects.visible_to(user).filter(pk=pk).values("pk"))


def detailed(run_id: object, viewer: User | None = None) -> Run:
    pk = as_uuid(run_id, "run")
    for run in with_steps(pk) if not viewer or _visible(viewer, pk) else ():
        return run
    raise not_found("run")


def with_steps(pk: UUID) -> list[Run]:
    """As `Run.objects.with_details().filter(pk=pk)`."""
    runs = _run(pk)
    for run in runs:
        steps: Any = run.steps.all()
        steps._result_cache, steps._prefetch_done = _steps(pk), True
        vars(run)["_prefetched_objects_cache"] = {"steps": steps}
    return runs
