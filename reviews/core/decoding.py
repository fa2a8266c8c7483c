"""Bytes as text, for every file that people bring."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import chardet

from .errors import Invalid

UTF8 = "UTF-8"
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_WINDOWS = (*(f"cp{page}" for page in range(1250, 1259)), "cp874", "cp932", "cp949", "gb18030", "big5hkscs")
_CANDIDATES = (*_UNICODE, *_WINDOWS, "mac-roman", "cp850", "iso8859-2", "koi8-r", "euc-jp")
"""What spreadsheets and editors write, each as its superset.

Left to choose among all that it knows, chardet misjudges more short files. `prefer_superset` would also turn ASCII into
Windows-1252, which garbles the rest of a stream.
"""
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\r\n]{0,30}")


def detect(content: bytes) -> str:
    """Judged by all of `content`, since a file's first accent can be on its last line."""
    encoding = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=_CANDIDATES)["encoding"]
    # No answer means control characters, as in a coloured log. A stream that opens in ASCII goes on as UTF-8.
    return UTF8 if encoding in (None, "ascii") else str(encoding)


def is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith("utf")


def check_name(encoding: str) -> None:
    try:
        b"\0\0\0\0".decode(encoding, "ignore")
    except (LookupError, ValueError):
        raise Invalid(f"{encoding[:40]!r} is not a known text encoding.", field="encoding") from None


def decode(content: bytes, encoding: str) -> str:
    check_name(encoding)
    try:
        return content.decode(encoding)
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Invalid(f"Line {line} is not valid {encoding}. Save the file again as UTF-8.", field="encoding") from None


def describe(text: str, encoding: str) -> str:
    """A sentence that lets a person see a misjudged encoding, wherever in the file it first shows."""
    found = None if is_unicode(encoding) else _BEYOND_ASCII.search(text)
    if not found:
        return ""
    before = text[max(found.start() - 20, 0) : found.start()].rpartition("\n")[2]
    excerpt = "".join(character if character.isprintable() else " " for character in before + found[0])
    return f"The file is read as {encoding}, which gives “{excerpt.strip()}”. If that looks wrong, name its encoding."


@contextmanager
def text_of(file: IO[bytes], encoding: str) -> Iterator[IO[str]]:
    """The file from its start, with its line ends as they are."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, newline="")
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text
    finally:
        if not file.closed:
            text.detach()
