"""Reading a unified diff by the rules of `git apply`. The tests compare the two."""

import io
import re
from collections import deque
from dataclasses import dataclass, field

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_GIT_HEADER = re.compile(
    r"(---|\+\+\+|(?:old|new|deleted file|new file) mode|(?:copy|rename) (?:from|to)|(?:dis)?similarity index|index) "
)
_QUOTED = re.compile(r'"((?:[^"\\]|\\[abfnrtv"\\]|\\[0-3][0-7]{2})*)"')
_TIME = re.compile(r"(?<! ) +\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?(?: [-+]\d\d:?\d\d)?$")
# `diff -N` gives a file that does not exist the time 0, in the local time zone.
_EPOCH = re.compile(r"\t(1970-01-01|1969-12-31) (\d\d):(\d\d):00(?:\.0+)? ([-+])(\d\d):?(\d\d)$")
_NO_FILE = re.compile(r"/dev/null\s")
_LINK_OR_SUBMODULE = re.compile(r"(?:^| )1[26]0000$")
_COUNTS = "Check the line counts in each @@ header."


class Unusable(Exception):
    """The draft cannot be turned into files. The message is for its writer."""


@dataclass
class Hunk:
    old_start: int
    new_start: int
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    ends_in_context: bool = False


@dataclass
class FileDiff:
    source: str
    """Empty for a new file."""
    target: str
    """Empty for a file that is removed."""
    hunks: list[Hunk] = field(default_factory=list)
    is_copy: bool = False
    is_rename: bool = False
    may_create: bool = False
    """Without a `diff --git` line, a diff that only adds lines creates its file if there is none."""


def read_diffs(patch: str) -> list[FileDiff]:
    diffs = _Reader(patch).diffs()
    if not diffs:
        raise Unusable("The patch names no file. Start each file's part with its --- and +++ lines.")
    return diffs


class _Reader:
    def __init__(self, patch: str) -> None:
        self.lines = deque(io.StringIO(patch.removesuffix("\n") + "\n", newline="\n"))
        self.has_prefixes = True
        """Names lose their first folder, a/ or b/, until a pair of them has none."""

    def diffs(self) -> list[FileDiff]:
        diffs = []
        while self.lines:
            if self._peek().startswith("diff --git ") and _GIT_HEADER.match(self._peek(1)):
                diffs.append(self._git_diff())
            elif self._at_names() and self._peek(2).startswith("@@ -"):
                diffs.append(self._plain_diff())
            elif self._peek().startswith("@@ -"):
                raise Unusable(f"The patch has a hunk that follows no --- and +++ lines or other hunk. {_COUNTS}")
            else:
                self.lines.popleft()
        return diffs

    def _peek(self, ahead: int = 0) -> str:
        return self.lines[ahead] if ahead < len(self.lines) else ""

    def _at_names(self) -> bool:
        return self._peek().startswith("--- ") and self._peek(1).startswith("+++ ")

    def _plain_diff(self) -> FileDiff:
        first, second = self.lines.popleft()[4:], self.lines.popleft()[4:]
        old, new = (_unquoted(_TIME.sub("", line)) for line in (first, second))
        if "/" not in new and ("/" not in old or _NO_FILE.match(first)):
            self.has_prefixes = False
        old, new = self._path(old), self._path(new)
        # Of x.py and x.py.orig the shorter is meant, whichever comes first.
        name = old if old and (not new or new.startswith(old)) else new
        if _NO_FILE.match(first):
            diff = FileDiff("", new)
        elif _NO_FILE.match(second):
            diff = FileDiff(old, "")
        elif _is_at_epoch(first):
            diff = FileDiff("", name)
        else:
            diff = FileDiff(name, "" if _is_at_epoch(second) else name, may_create=not _is_at_epoch(second))
        return self._with_hunks(diff)

    def _git_diff(self) -> FileDiff:
        name = self._repeated_path(self.lines.popleft().removeprefix("diff --git ").removesuffix("\n"))
        header: dict[str, str] = {}
        while match := _GIT_HEADER.match(self._peek()):
            header[match[1]] = self.lines.popleft()[match.end() : -1]
        modes = [value for key, value in header.items() if key.endswith("mode") or key == "index"]
        is_binary = self._peek().startswith(("Binary files ", "GIT binary patch"))
        if is_binary or any(map(_LINK_OR_SUBMODULE.search, modes)):
            raise Unusable(f"The patch makes {name} a binary file, a link or a submodule. Only text is checked.")
        source = self._side(header, "---", "from", "new file mode", name)
        target = self._side(header, "+++", "to", "deleted file mode", name)
        diff = self._with_hunks(FileDiff(source, target, is_copy="copy to" in header, is_rename="rename to" in header))
        if not diff.hunks and source == target and header.get("old mode") == header.get("new mode"):
            raise Unusable(f"The patch's part for {source} changes nothing.")
        return diff

    def _side(self, header: dict[str, str], mark: str, direction: str, absent: str, default: str) -> str:
        """The file's name before or after the change, on which the header's lines must agree."""
        stated = header.get(mark)
        if stated is not None and bool(_NO_FILE.match(f"{stated}\n")) != (absent in header):
            raise Unusable(f"After a diff --git line, “{mark} /dev/null” and “{absent} 100644” must come together.")
        if absent in header:
            return ""
        names = {_unquoted(header[key]) for key in (f"rename {direction}", f"copy {direction}") if key in header}
        if stated is not None:
            names.add(self._path(_unquoted(stated)))
        if "new file mode" in header or "deleted file mode" in header or not names:
            names.add(default)
        if len(names) > 1 or "" in names:
            raise Unusable("The names in a file's header do not agree. Write them as a/path and b/path.")
        return names.pop()

    def _repeated_path(self, names: str) -> str:
        """The name in `a/name b/name`, which may hold spaces. Empty when the two differ."""
        if quoted := _QUOTED.match(names):
            splits = [quoted.end()]
        else:
            splits = [space.start() for space in re.finditer(" ", names[:600])]
        for split in splits:
            old, new = self._path(_unquoted(names[:split])), self._path(_unquoted(names[split + 1 :]))
            if old and old == new:
                return old
        return ""

    def _path(self, name: str) -> str:
        return re.sub("/+", "/", name.partition("/")[2] if self.has_prefixes else name)

    def _with_hunks(self, diff: FileDiff) -> FileDiff:
        if not (diff.source or diff.target):
            raise Unusable("A file's header has no usable name. Write it as a/path and b/path.")
        while self._peek().startswith("@@ -"):
            diff.hunks.append(self._hunk())
        # git passes over such lines, and so would leave out part of what the writer meant.
        while self._peek().startswith(" "):
            self.lines.popleft()
        if self._peek().startswith(("+", "-")) and self._peek() != "-- \n" and not self._at_names():
            raise Unusable(f"The patch has lines outside its hunks. {_COUNTS}")
        return diff

    def _hunk(self) -> Hunk:
        header = self.lines.popleft()
        malformed = Unusable(f"The patch is malformed in the hunk “{header.strip()[:60]}”. {_COUNTS}")
        numbers = _HUNK.match(header)
        if not numbers:
            raise malformed
        old_start, old_count, new_start, new_count = map(int, numbers.groups("1"))
        hunk = Hunk(old_start, new_start)
        marks = set()
        while len(hunk.old) < old_count or len(hunk.new) < new_count:
            line = self.lines.popleft() if self.lines else ""
            # An empty line is a line of context that lost its space.
            mark, text = (" ", line) if line == "\n" else (line[:1], line[1:])
            if self._peek().startswith("\\ ") and len(self._peek()) > 12:
                self.lines.popleft()
                text = text.removesuffix("\n")
            if mark not in (" ", "-", "+"):
                raise malformed
            if mark != "+":
                hunk.old.append(text)
            if mark != "-":
                hunk.new.append(text)
            marks.add(mark)
            hunk.ends_in_context = mark == " "
        if (len(hunk.old), len(hunk.new)) != (old_count, new_count) or marks <= {" "}:
            raise malformed
        return hunk


def _unquoted(name: str) -> str:
    """Without the time that may follow it. git writes an unusual name in quotes, with its bytes in octal."""
    quoted = _QUOTED.match(name)
    if not quoted:
        return re.split("[\t\r\n]", name)[0]
    return quoted[1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _is_at_epoch(line: str) -> bool:
    time = _EPOCH.search(line)
    if not time:
        return False
    day, hour, minute, sign, zone_hours, zone_minutes = time.groups()
    minutes = int(hour) * 60 + int(minute) - (24 * 60 if day.startswith("1969") else 0)
    return minutes == int(f"{sign}1") * (int(zone_hours) * 60 + int(zone_minutes))
