"""Items that are made up, for the demo."""

from collections.abc import Sequence

from django.db import transaction

from reviews.models import Item, Revision, SearchText
from reviews.models.search import searchable

from .moves import lock, update


@transaction.atomic
def mark_as_sample(item: Item) -> None:
    locked = lock(item.pk)
    update(locked, metadata=locked.metadata | {"sample": True})


@transaction.atomic
def add_closed_samples(final_drafts: Sequence[Revision], drafts: Sequence[Revision]) -> None:
    """Store unsaved items that never went through the loop, each given by its final draft, with all their drafts."""
    items = Item.objects.bulk_create(draft.item for draft in final_drafts)
    # By number, so that a draft's parent has its id by then.
    for number in sorted({draft.number for draft in drafts}):
        Revision.objects.bulk_create(draft for draft in drafts if draft.number == number)
    for item, draft in zip(items, final_drafts, strict=True):
        item.shown = draft
    Item.objects.bulk_update(items, ["shown"], batch_size=200)
    SearchText.objects.bulk_create(SearchText(item=d.item, text=searchable(d.item, d.plain_text)) for d in final_drafts)
