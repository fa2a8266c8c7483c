from functools import cache

from celery import shared_task

from .steps.job import Lane
from .steps.runner import Runner
from .steps.waking import TASK


@cache
def runner() -> Runner:
    """This process's runner."""
    return Runner()


@shared_task(name=TASK)
def drain(lane: str) -> None:
    runner().unanswered_since = None
    runner().drain(Lane(lane))
