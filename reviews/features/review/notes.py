"""An item's notes as threads."""

from typing import NamedTuple

from reviews.models import Item, Note


class NoteThread(NamedTuple):
    first: Note
    notes: list[Note]


def note_threads(item: Item) -> list[NoteThread]:
    """Open ones first, each kind oldest first."""
    threads: dict[int, NoteThread] = {}
    for note in item.notes.select_related("author", "guest", "resolved_by"):
        threads.setdefault(note.parent_id or note.pk, NoteThread(note, [])).notes.append(note)
    return sorted(threads.values(), key=lambda thread: thread.first.resolved_by_id is not None)
