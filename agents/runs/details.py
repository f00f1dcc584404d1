"""Runs with their steps, stops, agents and providers, in a number of queries that does not grow."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User

from agents.errors import not_found
from agents.models import Agent, Provider, Run, Step
from agents.models.base import as_uuid
from agents.models.prepared import Prepared, set_prefetched

_runs = Prepared(lambda ids: Run.objects.select_related("stop__by").filter(pk__in=ids))
_steps = Prepared(lambda ids: Step.objects.filter(run__in=ids))
_agents = Prepared(lambda ids: Agent.objects.filter(pk__in=ids))
_providers = Prepared(lambda ids: Provider.objects.filter(pk__in=ids))
_visible = Prepared(lambda user, pk: Run.objects.visible_to(user).filter(pk=pk))


def detailed(run_id: object, viewer: User | None = None) -> Run:
    pk = as_uuid(run_id, "run")
    for run in with_steps([pk]) if not viewer or _visible(viewer, pk) else ():
        return run
    raise not_found("run")


def visible_run(viewer: User, pk: UUID) -> Run:
    if run := _visible.first(viewer, pk):
        return run
    raise not_found("run")


def is_open_to(viewer: User, pk: UUID) -> bool:
    """For a stream that is already open. One whose run was deleted may still say so."""
    return bool(_visible(viewer, pk) or not _runs([pk]))


def with_steps(ids: list[UUID]) -> list[Run]:
    runs, steps = _runs(ids), _steps(ids)
    steps_of = defaultdict(list)
    for step in steps:
        steps_of[step.run_id].append(step)
    for run in runs:
        set_prefetched(run, "steps", steps_of[run.pk])
    _fill(steps, "provider", _providers)
    return runs


def add_agents(runs: Sequence[Run]) -> None:
    """For showing runs that were read by `with_steps`."""
    steps = [step for run in runs for step in run.steps.all()]
    _fill([*runs, *steps], "agent", _agents)
    _fill(steps, "delegate", _agents)


def _fill(rows: Sequence[Run | Step], name: str, read: Prepared[Any, Any]) -> None:
    """As `prefetch_related_objects(rows, name)`."""
    ids = [getattr(row, f"{name}_id") for row in rows]
    wanted = [*set(ids) - {None}]
    found = {each.pk: each for each in read(wanted)} if wanted else {}
    for row, pk in zip(rows, ids, strict=True):
        setattr(row, name, found.get(pk))
