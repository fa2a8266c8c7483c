"""Applying a unified diff to files in memory, no more leniently than the tool that applies it after approval."""

import io
import re

from unidiff import PatchedFile, PatchSet, UnidiffParseError
from unidiff.patch import Hunk


class Unusable(Exception):
    """The draft cannot be turned into files. The message is for its writer."""


def apply_patch(patch: str, files: dict[str, str]) -> dict[str, str]:
    try:
        patched = PatchSet(patch.rstrip("\n") + "\n")
    except UnidiffParseError as error:
        cause = str(error).strip()[:200]
        raise Unusable(f"The patch is malformed ({cause}). Check the line counts in each @@ header.") from None
    if not patched:
        raise Unusable("The patch names no file. Start each file's part with its --- and +++ lines.")
    # The parser passes over what follows a hunk that is longer than its header says.
    changes = sum(line.startswith(("+", "-")) for line in patch.split("\n") if not re.match(r"---|\+\+\+|-- $", line))
    if changes > patched.added + patched.removed:
        raise Unusable("The patch has lines outside its hunks. Check the line counts in each @@ header.")
    files = dict(files)
    for file in patched:
        source, target = _path(file.source_file), _path(file.target_file)
        if file.is_binary_file or file.is_symlink or file.is_submodule:
            raise Unusable(f"The patch makes {file.path} a binary file, a link or a submodule. Only text is checked.")
        if source and source not in files and not file.is_added_file:
            raise Unusable(f"The patch changes {source}, which is not among the base files.")
        if target != source and target in files:
            raise Unusable(f"The patch creates {target}, which exists already.")
        is_copy = any(line.startswith("copy from ") for line in file.patch_info or ())
        content = _patched(file, files.get(source, "") if is_copy else files.pop(source, ""))
        if target:
            files[target] = content
    return files


def _path(name: str) -> str:
    return "" if name == "/dev/null" else re.sub(r"^[ab]/", "", name.strip('"\r'))


def _patched(file: PatchedFile, content: str) -> str:
    lines, done, shift = io.StringIO(content, newline="\n").readlines(), 0, 0
    for hunk in file:
        old, new = _side(hunk, "-"), _side(hunk, "+")
        stated = hunk.source_start - bool(old) + shift
        starts = sorted(range(done, len(lines) - len(old) + 1), key=lambda start: abs(start - stated))
        start = next((start for start in starts if lines[start : start + len(old)] == old), None)
        if start is None:
            raise Unusable(
                f"The patch does not apply to {file.path}: the lines of the hunk at line {hunk.source_start} "
                "are not in the base file."
            )
        lines[start : start + len(old)] = new
        done, shift = start + len(new), shift + start - stated + len(new) - len(old)
    return "".join(lines)


def _side(hunk: Hunk, mark: str) -> list[str]:
    lines: list[str] = []
    ours = False
    for line in hunk:
        if line.line_type == "\\" and ours:
            lines[-1] = lines[-1].removesuffix("\n")
        if ours := line.line_type in (mark, " "):
            lines.append(line.value)
    return lines
