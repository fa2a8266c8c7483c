"""Combining two people's changes to one entry, which is JSON data."""

import json
import re
from collections import defaultdict, deque
from typing import Any, NamedTuple

MISSING: Any = object()
"""In place of a key or a list's entry that one version does not have."""

SIMILAR = 0.5
"""The share of words that two entries of a list have in common if one is an edit of the other."""


class Merged(NamedTuple):
    value: Any
    clash: bool = False
    """Both changed the same value, in different ways."""


def merge(base: Any, mine: Any, theirs: Any) -> Merged:
    """Both sets of changes to `base`. In a clash mine is taken, except that an edit outlasts a removal."""
    if mine in (base, theirs):
        return Merged(theirs)
    if theirs == base:
        return Merged(mine)
    versions = (base, mine, theirs)
    if all(isinstance(each, list) for each in versions):
        return _merge_lists(*versions)
    # The settings of one kind of writer or critic mean nothing to another kind.
    if all(isinstance(each, dict) for each in versions) and mine.get("kind") == theirs.get("kind"):
        return _merge_mappings(*versions)
    return Merged(theirs if mine is MISSING else mine, clash=True)


def _merge_mappings(base: dict[str, Any], mine: dict[str, Any], theirs: dict[str, Any]) -> Merged:
    merged = {key: merge(*(each.get(key, MISSING) for each in (base, mine, theirs))) for key in theirs | mine}
    values = {key: each.value for key, each in merged.items() if each.value is not MISSING}
    return Merged(values, any(each.clash for each in merged.values()))


def _merge_lists(base: list[Any], mine: list[Any], theirs: list[Any]) -> Merged:
    my_entries = _identify(base, mine)
    their_entries = _identify(base, theirs)
    base_entries = _identify(base, base)
    merged = _merge_mappings(base_entries, my_entries, their_entries)
    kept_by_me = [key for key in my_entries if key.isdigit()]
    i_reordered = kept_by_me != sorted(kept_by_me, key=int)
    # Removed entries stay in both orders, so that a line that replaced one takes its place.
    my_order = _interleave(list(my_entries), list(base_entries))
    their_order = _interleave(list(their_entries), list(base_entries))
    order = _interleave(my_order, their_order) if i_reordered else _interleave(their_order, my_order)
    return Merged([merged.value[key] for key in order if key in merged.value], merged.clash)


def _identify(base: list[Any], entries: list[Any]) -> dict[str, Any]:
    """`entries` in order, each under the index of the entry of `base` that it is or was, or else under its content.

    Entries have no ids, and indexes alone will not do, since either person may have added, removed or moved some.
    """
    unclaimed: dict[str, deque[int]] = defaultdict(deque)
    for index, entry in enumerate(base):
        unclaimed[_text(entry)].append(index)
    origins: dict[int, int] = {}
    for place, entry in enumerate(entries):
        if unclaimed[_text(entry)]:
            origins[place] = unclaimed[_text(entry)].popleft()

    # Only objects are matched by likeness. Two rewordings of one line are both kept, for a person to choose from.
    gone = {index: _words(base[index]) for indexes in unclaimed.values() for index in indexes}
    for place, entry in enumerate(entries):
        if place in origins or not isinstance(entry, dict):
            continue
        words = _words(entry)
        alike = [index for index in gone if isinstance(base[index], dict) and base[index].keys() == entry.keys()]
        likeness = {index: len(words & gone[index]) / min(len(words), len(gone[index])) for index in alike}
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best is not None and likeness[best] >= SIMILAR:
            origins[place] = best
            del gone[best]
    return {str(origins.get(place, f"new {_text(entry)}")): entry for place, entry in enumerate(entries)}


def _interleave(leading: list[str], other: list[str]) -> list[str]:
    """The order of `leading`, with each key that only `other` has before the key that follows it there."""
    known = set(leading)
    before: dict[str, list[str]] = {}
    waiting: list[str] = []
    for key in other:
        if key in known:
            before[key] = waiting
            waiting = []
        else:
            waiting.append(key)
    return [each for key in leading for each in (*before.get(key, ()), key)] + waiting


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _words(value: Any) -> set[str]:
    return set(re.findall(r"\w+", _text(value))) or {""}
