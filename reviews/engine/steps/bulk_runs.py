"""Starting and stopping a `BulkRun`. It has one step, named after its model, which does a few rows in each turn."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from reviews.models import Step
from reviews.models.bulk_runs import BulkRun

from . import queue
from .job import Lane, StepKind
from .workers import live_workers

State = BulkRun.State


def kind_of(model: type[BulkRun]) -> StepKind:
    return StepKind(model.__name__.lower(), Lane.BULK)


@transaction.atomic
def start(run: BulkRun) -> None:
    """Hand it to a worker. One that was stopped or failed goes on from where it was."""
    if move(run, State.RUNNING, (State.READY, State.CANCELLED, State.FAILED)):
        kind = kind_of(type(run))
        queue.enqueue(kind, group=group_of(run), **{kind.name: run.pk})


@transaction.atomic
def cancel(run: BulkRun) -> None:
    # The run and then its step, in the order that a worker locks them.
    if move(run, State.CANCELLED, (State.RUNNING,)):
        _steps(run).delete()


def is_unattended(run: BulkRun) -> bool:
    """Whether it waits for a worker, and none is running."""
    return run.state == State.RUNNING and _steps(run).exists() and not live_workers().exists()


def move(run: BulkRun, state: BulkRun.State, from_states: Sequence[BulkRun.State], detail: str = "") -> bool:
    moved = row_of(run).filter(state__in=from_states).update(state=state, detail=detail)
    if moved:
        run.state, run.detail = state, detail
    return bool(moved)


def row_of(run: BulkRun) -> QuerySet[Any]:
    return type(run)._default_manager.filter(pk=run.pk)


def group_of(run: BulkRun) -> str:
    return f"{kind_of(type(run)).name}:{run.pk}"


def _steps(run: BulkRun) -> QuerySet[Step]:
    return Step.objects.filter(lane=Lane.BULK, group=group_of(run))
