"""Applying a patch to files in memory. The result is that of `git apply` with no options, or the patch is refused."""

import io
from collections.abc import Iterable
from itertools import chain, zip_longest

from .diffs import FileDiff, Hunk, Unusable, read_diffs


def apply_patch(patch: str, files: dict[str, str]) -> dict[str, str]:
    diffs = read_diffs(patch)
    leaving = {diff.source for diff in diffs if diff.is_rename or not diff.target}
    written: dict[str, str] = {}
    removed: set[str] = set()
    for diff in diffs:
        content = _content_before(diff, files, written, removed)
        is_taken = diff.target in written or (diff.target in files and diff.target not in leaving)
        if diff.target != diff.source and is_taken:
            raise Unusable(f"The patch creates {diff.target}, which exists already.")
        content = _patched(diff, content)
        if diff.target:
            written[diff.target] = content
        elif content:
            raise Unusable(f"The patch removes {diff.source}, but not all of its lines.")
        if diff.source != diff.target and not diff.is_copy:
            removed.add(diff.source)
    # As git does, remove first and write afterwards, so that two files can swap names.
    return {path: content for path, content in files.items() if path not in removed} | written


def _content_before(diff: FileDiff, files: dict[str, str], written: dict[str, str], removed: set[str]) -> str:
    source = diff.source
    if not source:
        return ""
    # A rename or a copy starts from the base file, whatever the patch has done to it so far.
    if not (diff.is_rename or diff.is_copy):
        if source in removed or (source in written and not diff.target):
            raise Unusable(f"The patch both changes and removes {source}. Give each file one part.")
        if source in written:
            return written[source]
    if source in files:
        return files[source]
    if diff.may_create and len(diff.hunks) == 1 and not diff.hunks[0].old:
        return ""
    raise Unusable(f"The patch changes {source}, which is not among the base files. Write names as a/path and b/path.")


def _patched(diff: FileDiff, content: str) -> str:
    lines = io.StringIO(content, newline="\n").readlines()
    # A line that one hunk has covered, even as context, is None here, and so matches no later hunk.
    untouched: list[str | None] = list(lines)
    for hunk in diff.hunks:
        old, new = list(filter(None, hunk.old)), list(filter(None, hunk.new))
        starts = _starts_to_try(hunk, last=len(lines) - len(old))
        start = next((start for start in starts if _matches(old, untouched, start, hunk)), None)
        if start is None:
            raise Unusable(
                f"The patch does not apply to {diff.source or diff.target}: the lines of the hunk at line "
                f"{hunk.old_start} are not {_place(hunk)} the base file. Give three lines of context on each side."
            )
        lines[start : start + len(old)] = new
        untouched[start : start + len(old)] = [None] * len(new)
    return "".join(lines)


def _starts_to_try(hunk: Hunk, *, last: int) -> Iterable[int]:
    """A hunk at line 1 belongs at the start, and one with no context after it at the end. Others may have moved."""
    if last < 0:
        return []
    if hunk.old_start <= 1:
        return [0] if hunk.ends_in_context or last == 0 else []
    if not hunk.ends_in_context:
        return [last]
    stated = max(hunk.new_start - 1, 0)
    if stated > last:
        return range(last, -1, -1)
    nearest_first = zip_longest(range(stated, -1, -1), range(stated + 1, last + 1))
    return (start for start in chain.from_iterable(nearest_first) if start is not None)


def _matches(old: list[str], lines: list[str | None], start: int, hunk: Hunk) -> bool:
    for index, expected in enumerate(old):
        line = lines[start + index]
        if line == expected:
            continue
        # git takes a last line of context that is marked as having no line break for one that has it.
        is_open_ended = hunk.ends_in_context and index == len(old) - 1
        if not (is_open_ended and line and line.startswith(expected) and not line[len(expected) :].strip(" \t\r\n")):
            return False
    return True


def _place(hunk: Hunk) -> str:
    if not hunk.ends_in_context:
        return "at the end of" if hunk.old_start > 1 else "the whole of"
    return "in" if hunk.old_start > 1 else "at the start of"
