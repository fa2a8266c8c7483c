"""From a draft, in any of its forms, to the files that it amounts to."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from ...faults import LastingFault
from ...transcript import Draft
from .diffs import Unusable
from .patches import apply_patch

MAX_FILES = 500
_PATH = r"[\w.@-]+(?:/[\w.@-]+)*\.[A-Za-z]\w*"
_OPENING = re.compile(r"( {0,3})(`{3,}(?=[^`]*$)|~{3,}|<file(?:-\w+)?>$)(.*)")
_NAMED_IN_FENCE = re.compile(rf"""(?:^|[\s:])(?:(?:path|file|filename|title)=["']?([^\s"']+)|({_PATH})(?:\s|$))""")
_NAMED_ABOVE = re.compile(rf"(?i)[#*_`\s]{{0,9}}?(?:file(?:name)?:[*`\s]{{0,9}})?({_PATH})[*`:\s]{{0,9}}")
_PATCH = re.compile(r"\s*(diff --git |diff -|--- \S.*\n\+\+\+ |From [0-9a-f]{40} )")
_NOT_CODE = {"text", "txt", "plaintext", "console", "output", "sh", "bash", "shell", "json", "pycon"}


class Block(NamedTuple):
    language: str
    path: str
    content: str


@dataclass(frozen=True)
class Change:
    base: dict[str, str]
    files: dict[str, str]
    """The base files as the draft leaves them."""
    unused_blocks: int = 0
    """Blocks of code in the text that belong to no file."""
    added: list[str] = field(init=False)
    changed: list[str] = field(init=False)
    removed: list[str] = field(init=False)

    def __post_init__(self) -> None:
        changed = (path for path in self.base.keys() & self.files.keys() if self.base[path] != self.files[path])
        object.__setattr__(self, "added", sorted(self.files.keys() - self.base.keys()))
        object.__setattr__(self, "changed", sorted(changed))
        object.__setattr__(self, "removed", sorted(self.base.keys() - self.files.keys()))

    @property
    def written(self) -> list[str]:
        return self.added + self.changed


def read_change(draft: Draft, base: dict[str, str], module_file: str) -> Change:
    """Raises `Unusable` for a patch that does not apply, or a path that cannot be."""
    found = [block for block in _blocks(draft.text) if block.language != "report"]
    patches = [block.content for block in found if _is_patch(block)]
    named = [(block.path, block.content) for block in found if block.path and not _is_patch(block)]
    loose = [block for block in found if not (block.path or _is_patch(block) or block.language in _NOT_CODE)]
    files = base
    if patches or named or draft.files:
        for patch in patches:
            files = apply_patch(patch, files)
        given: dict[str, str] = {}
        for path, content in [*named, *draft.files.items()]:
            if given.setdefault(path.removeprefix("./"), content) != content:
                raise Unusable(f"The draft gives {path} twice, with different content.")
        files = files | given
    elif found:
        main = max(loose or found, key=lambda block: len(block.content))
        files, loose = files | {module_file: main.content}, loose[1:]
    else:
        files = files | {module_file: _without_report(draft.text)}
    check_paths(files)
    return Change(base, files, len(loose))


def read_base(value: Any, name: str, module_file: str) -> dict[str, str]:
    """The base files in an input: a mapping of paths to text, that as JSON, or text in the form of a draft."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise LastingFault(f"The input “{name}” starts like JSON, but is not valid JSON.") from None
    try:
        if isinstance(value, str):
            return read_change(Draft(number=1, text=value), {}, module_file).files if value.strip() else {}
        if not (isinstance(value, dict) and all(isinstance(text, str) for text in value.values())):
            raise Unusable("It must map each path to the file's text.")
        check_paths(value)
    except Unusable as error:
        raise LastingFault(f"The base files in the input “{name}” cannot be used. {error}") from None
    return value


def read_report(draft: Draft) -> Any:
    """The report that came with the draft, or else the one in its text. None when there is neither."""
    block = next((block for block in _blocks(draft.text) if block.language == "report"), None)
    if draft.report or not block:
        return draft.report or None
    try:
        return json.loads(block.content)
    except (ValueError, RecursionError):
        return block.content


def check_paths(files: dict[str, str]) -> None:
    if len(files) > MAX_FILES:
        raise Unusable(f"There are {len(files)} files; the limit is {MAX_FILES}.")
    for path in files:
        parts = path.split("/")
        odd = not path.isprintable() or "\\" in path or "::" in path or len(path.encode(errors="replace")) > 255
        if odd or any(part.lower() in ("", ".", "..", ".git") or part.startswith("-") for part in parts):
            raise Unusable(f"“{path[:100]}” is not a plain path inside the project.")
        if clash := next((str(folder) for folder in PurePosixPath(path).parents if str(folder) in files), None):
            raise Unusable(f"{clash} is both a file and a folder.")


def _is_patch(block: Block) -> bool:
    is_kept = block.path.endswith((".diff", ".patch"))
    return not is_kept and (block.language in ("diff", "patch") or bool(_PATCH.match(block.content)))


def _without_report(text: str) -> str:
    return re.split(r"(?m)^```(?:json )?report\s*$", text)[0]


def _blocks(text: str) -> Iterator[Block]:
    """Fenced blocks, and files in the tags in which a writer is shown them. A fence in a docstring is code."""
    if _PATCH.match(text):
        yield Block("diff", "", patch := _without_report(text))
        text = text[len(patch) :]
    lines, above, quotes = iter(text.split("\n")), "", 0
    for line in lines:
        if quotes % 2 or not (opening := _OPENING.fullmatch(line.rstrip())):
            above, quotes = line.strip() or above, quotes + line.count('"""')
            continue
        indent, fence, info = opening.groups()
        is_tag = fence.startswith("<")
        closing = re.compile(rf" {{0,3}}{'</' + fence[1:] if is_tag else fence + fence[0] + '*'}\s*")
        path = next(lines, "").strip() if is_tag else _path(info, above)
        body = []
        for inner in lines:
            # In a patch, a fence after one space is a line of context.
            if closing.fullmatch(inner) and not (info.strip() in ("diff", "patch") and inner.startswith(indent + " ")):
                break
            body.append(inner.removeprefix(indent) + "\n")
        words = re.split(r"[\s:]+", info.strip().lower())
        content = "".join(body)
        yield Block("report" if "report" in words else words[0], path, content.removesuffix("\n" * is_tag))
        above = ""


def _path(info: str, above: str) -> str:
    match = _NAMED_IN_FENCE.search(info[:300]) or _NAMED_ABOVE.fullmatch(above[:300])
    return match[match.lastindex or 1] if match else ""
