"""An item's notes as threads."""

from typing import NamedTuple

from reviews.models import Item, Note


class Thread(NamedTuple):
    first: Note
    notes: list[Note]


def threads_of(item: Item) -> list[Thread]:
    """Open ones first, each kind oldest first."""
    threads: dict[int, Thread] = {}
    for note in item.notes.select_related("author", "guest", "resolved_by"):
        threads.setdefault(note.parent_id or note.pk, Thread(note, [])).notes.append(note)
    return sorted(threads.values(), key=lambda thread: thread.first.resolved_by_id is not None)
