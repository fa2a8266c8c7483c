from datetime import timedelta

from django.db import connection
from django.utils import timezone

from reviews.engine import workflow
from reviews.models import Item


def test_an_item_that_gets_more_time_while_the_chore_runs_is_not_overdue(world):
    world.pipeline(due_minutes=1)
    first, second = world.submit(), world.submit()
    Item.objects.update(due_at=timezone.now() - timedelta(minutes=1))

    def extend_after_the_first(execute, sql, *arguments):
        if sql.startswith('INSERT INTO "reviews_event"'):
            Item.objects.filter(overdue=False).update(due_at=timezone.now() + timedelta(hours=1))
        return execute(sql, *arguments)

    with connection.execute_wrapper(extend_after_the_first):
        workflow.mark_overdue()
    assert Item.objects.filter(pk__in=[first.pk, second.pk], overdue=True).count() == 1
