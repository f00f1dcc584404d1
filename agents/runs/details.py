"""Runs with their steps, stops, agents and providers, in a number of queries that does not grow."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import prefetch_related_objects

from agents.errors import Refusal, not_found
from agents.models import Agent, Run, Step
from agents.models.run import RunQuerySet
from agents.runs.pieces import add_saved_text


def detailed(run_id: object, viewer: User | None = None) -> Run:
    runs = Run.objects.select_related("stop__by")
    run = _find_for(viewer, runs, run_id) if viewer else runs.find(run_id)
    add_steps([run])
    if run.is_live:
        add_saved_text([step for step in run.steps.all() if step.is_tool], [])
    return run


def visible_run(viewer: User, pk: UUID) -> Run:
    return _find_for(viewer, Run.objects.all(), pk)


def is_open_to(viewer: User, pk: UUID) -> bool:
    """Says whether an open stream may go on. One whose run was deleted may, to say so."""
    run = Run.objects.filter(pk=pk)
    return run.visible_to(viewer).exists() or not run.exists()


def add_steps(runs: Sequence[Run]) -> None:
    prefetch_related_objects(runs, "steps")
    prefetch_related_objects([run for run in runs if run.has_used_tools], "changes")
    # Only a receipt needs their providers.
    stopped = (run for run in runs if run.state == Run.State.STOPPED)
    prefetch_related_objects([step for run in stopped for step in run.steps.all()], "provider")


def add_agents(runs: Sequence[Run]) -> None:
    """Gives the runs and their steps their agents, in one query."""
    steps = [step for run in runs for step in run.steps.all()]
    rows: list[Run | Step] = [*runs, *steps]
    delegates = {step.delegate_id for step in steps if step.delegate_id}
    agents = Agent.objects.in_bulk({row.agent_id for row in rows} | delegates)
    for row in rows:
        if row.agent_id not in agents:  # It has been deleted meanwhile, and its runs with it.
            raise not_found("agent")
        row.agent = agents[row.agent_id]
    for step in steps:
        step.delegate = agents.get(step.delegate_id or "")


def _find_for(viewer: User, runs: RunQuerySet, run_id: object) -> Run:
    """Most viewers own the chat, and the query for shared chats takes milliseconds to build."""
    if not viewer.is_staff:
        with suppress(Refusal):
            return runs.undeleted().filter(conversation__owner=viewer).find(run_id)
    return runs.visible_to(viewer).find(run_id)
