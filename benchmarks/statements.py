"""The CPU time of each statement that is written in SQL, beside that of a queryset that does the same."""

import time
import timeit

from .throwaway import throwaway_database

RUNS = 1000


def measure() -> None:
    from django.db import transaction
    from django.utils import timezone

    from reviews.engine import workflow
    from reviews.engine.config import file
    from reviews.models import Item, Provider, Step, Team, statements

    team = Team.default()
    file.apply(team, {"providers": [{"slug": "a"}], "pipelines": [{"slug": "p", "provider": "sample", "task": "Hi"}]})
    workflow.submit_all(None, team.pipelines.get(), [workflow.Submission(inputs={}) for _ in range(100)])
    item, step, now = Item.objects.latest("id"), Step.objects.latest("id"), timezone.now()
    cleared = {"failures": 0, "takeovers": 0, "held_by": "", "run_at": now, "scheduled_at": now}
    order = ("group", "-priority", "rank", "id")
    pairs = {
        "rows_where": (
            lambda: statements.rows_where(Provider, "team_id", team.pk),
            lambda: list(Provider.objects.filter(team=team.pk)),
        ),
        "first_due_step": (
            lambda: statements.first_due_step(step.lane, after=""),
            lambda: Step.objects.filter(lane=step.lane, run_at__lte=now, group__gt="").order_by(*order).first(),
        ),
        "renew_step": (
            lambda: statements.renew_step(step, now),
            lambda: Step.objects.filter(pk=step.pk, fence=step.fence).update(**cleared),
        ),
        "lock_item": (
            lambda: statements.lock_item(item.pk),
            lambda: Item.objects.with_versions().select_for_update().get(pk=item.pk),
        ),
    }
    with transaction.atomic():
        for name, pair in pairs.items():
            sql, queryset = (min(timeit.repeat(run, timer=time.process_time, number=RUNS)) / RUNS * 1e6 for run in pair)
            print(f"{name}: {sql:.0f} µs, against {queryset:.0f} µs")


if __name__ == "__main__":
    with throwaway_database():
        measure()
