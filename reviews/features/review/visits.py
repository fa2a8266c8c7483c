"""Which draft of an item a person saw last, so that the screen can show what has changed since."""

from reviews.models import Item, Membership
from reviews.models.review import ItemVisit


def record_visit(member: Membership, item: Item) -> int:
    """Store that they have seen the draft under review. Return the number of the one they saw before it, or 0."""
    assert item.shown
    number = item.shown.number
    try:
        visit = ItemVisit.objects.get(item=item.pk, user=member.user_id)
    except ItemVisit.DoesNotExist:
        # Another tab of theirs may be storing the same visit.
        first_visit = ItemVisit(item_id=item.pk, user_id=member.user_id, revision=number)
        ItemVisit.objects.bulk_create([first_visit], ignore_conflicts=True)
        return 0
    if visit.revision != number:
        visit.previous = visit.revision
        visit.revision = number
        visit.skipped_at = None
        visit.save()
    return visit.previous
