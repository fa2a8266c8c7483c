"""What passes between a running job and the rest of the system: a preview out, and word that it is cancelled in.

A preview is disposable. It is stored only for a step that someone watches, and read only under the fence that wrote it.
"""

from collections.abc import Collection
from typing import Any

from reviews.models import Step

from .job import Job

SECONDS = 0.1


def exchange(jobs: Collection[Job]) -> None:
    """One query for all of a worker's jobs, and one more for each watched preview that has changed."""
    if not jobs:
        return
    rows = Step.objects.filter(pk__in=[job.step.pk for job in jobs]).values_list("pk", "fence", "watched")
    watched = {(pk, fence): is_watched for pk, fence, is_watched in rows}
    for job in jobs:
        step = job.step
        if (step.pk, step.fence) not in watched:
            job.stopped.set()
        elif watched[step.pk, step.fence] and (preview := {"fence": step.fence, **job.preview()}) != step.preview:
            Step.objects.filter(pk=step.pk, fence=step.fence).update(preview=preview)
            step.preview = preview


def watch(step: Step) -> dict[str, Any]:
    """What the step's job has so far. Asking is what makes its worker say."""
    if not step.watched:
        Step.objects.filter(pk=step.pk).update(watched=True)
    is_current = step.worker and step.preview.get("fence") == step.fence
    return step.preview if is_current else {}
