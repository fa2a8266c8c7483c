"""Which worker processes are alive."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from reviews.models import Worker

SIGN_OF_LIFE_SECONDS = 5


def live_workers() -> QuerySet[Worker]:
    """A worker that has missed three signs of life is taken for dead."""
    return Worker.objects.filter(seen_at__gte=timezone.now() - timedelta(seconds=3 * SIGN_OF_LIFE_SECONDS))
