"""A file's bytes as text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from reviews.core.errors import Invalid

from .table import quoted

WESTERN = "Windows-1252"
CHUNK = 1 << 20

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
    codecs.BOM_UTF8: "UTF-8",
}
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]|\xf0\x9f[\x80-\xbf]{2}")
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
# In Windows-1252 these are rare signs and capitals. Inside a word, they are the letters of another code page.
_OUT_OF_PLACE = re.compile(rb"[a-z][\x83\x86-\x8a\x8c\x8e\x9f\xa4\xa5\xb3\xb9\xbf][a-z]|[\x81-\x83][@-~][\x81-\x83]")


def choose_encoding(file: IO[bytes], asked: str) -> str:
    """An encoding in which the whole file can be read."""
    file.seek(0)
    head = file.read(4096)
    if encoding := asked or _declared(head):
        if line := _first_bad_line(file, encoding):
            raise Invalid(f"Line {line} is not valid {encoding}. Save the file again as UTF-8.", field="encoding")
        return encoding
    if sum(byte < 9 for byte in head) > max(8, len(head) // 4):
        raise Invalid("This is not a text file. Save it as CSV, xlsx or JSON.")
    line = _first_bad_line(file, "UTF-8")
    if not line:
        return "UTF-8"
    if _first_bad_line(file, WESTERN) or not _looks_western(file):
        raise Invalid(
            f"Line {line} is not UTF-8, and the file does not look like {WESTERN} either. "
            "Save it as UTF-8, or name its encoding.",
            field="encoding",
        )
    return WESTERN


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


def _declared(head: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    even, odd = head[:200:2].count(0), head[1:200:2].count(0)
    if max(even, odd) > max(len(head[:200]) // 8, 4 * min(even, odd), 1):
        return "UTF-16-BE" if even > odd else "UTF-16-LE"
    return ""


def _first_bad_line(file: IO[bytes], encoding: str) -> int:
    try:
        "".encode(encoding)
        decoder = codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError):
        raise Invalid(f"{quoted(encoding)} is not a known encoding.", field="encoding") from None
    file.seek(0)
    line = 1
    try:
        while chunk := file.read(CHUNK):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    except UnicodeError:
        return line
    return 0


def _looks_western(file: IO[bytes]) -> bool:
    """Western text has an accent here and there. Other scripts fill whole words with bytes above 127."""
    file.seek(0)
    high = foreign = 0
    while chunk := file.read(CHUNK):
        if _UTF8_LETTER.search(chunk) and len(_UTF8_LETTER.findall(chunk)) * 10 > len(_HIGH_RUN.findall(chunk)):
            return False
        runs = [len(run) for run in _HIGH_RUN.findall(chunk)]
        high += sum(runs)
        foreign += sum(run for run in runs if run > 3) + 4 * len(_OUT_OF_PLACE.findall(chunk))
    return foreign * 4 < high
