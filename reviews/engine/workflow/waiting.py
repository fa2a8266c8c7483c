"""What an item that is not with people yet waits for. A hold or a retry is in `Item.detail`; its turn is not stored."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviews.engine.providers import pausing
from reviews.engine.steps import queue
from reviews.engine.steps.workers import live_workers
from reviews.models import WORKING, Item, Pause, Team

from .item_steps import DRAFT

MOST_COUNTED = 1000
REFRESHED_AT_ONCE = 2000


def reason(item: Item) -> str:
    """A sentence, or nothing while a model works on it or is about to."""
    if item.state not in WORKING:
        return ""
    if item.detail:
        return item.detail
    step = item.steps.filter(kind=DRAFT.name, worker="").first()
    if step is None:
        return ""
    if not live_workers().exists():
        return "No worker is running. An admin can see why on the Status page."
    ahead = queue.ahead_of(step)[: MOST_COUNTED + 1].count()
    if ahead > MOST_COUNTED:
        return f"More than {MOST_COUNTED:,} items are ahead of it."
    return f"{ahead:,} {'item is' if ahead == 1 else 'items are'} ahead of it." if ahead else ""


def refresh_reasons() -> None:
    """A chore. Most items wait out a pause without a turn of their own, in which they would learn what has changed."""
    waiting = Item.objects.filter(team__in=Team.objects.all(), state__in=WORKING).exclude(detail="")
    _set_detail(waiting.filter(steps__kind=DRAFT.name, steps__held_by="", steps__failures=0), "")
    for pause in Pause.objects.select_related("provider"):
        _set_detail(waiting.filter(steps__held_by=pausing.hold_key(pause)), pausing.describe(pause))


def _set_detail(items: QuerySet[Item], detail: str) -> None:
    outdated = items.exclude(detail=detail)
    if not (ids := list(outdated.values_list("pk", flat=True)[:REFRESHED_AT_ONCE])):
        return
    with transaction.atomic():
        free = outdated.filter(pk__in=ids).select_for_update(skip_locked=True, of=["self"], no_key=True)
        Item.objects.filter(pk__in=free.values("pk")).update(detail=detail, updated_at=timezone.now())
