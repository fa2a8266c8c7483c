"""Reading events from a file or an endless pipe, one on each line."""

import codecs
import queue
import re
import threading
import zlib
from collections.abc import Callable, Iterator
from itertools import chain

from reviews.core import decoding
from reviews.core.errors import Invalid

from .receiving import BATCH, TEXT

CHUNK = 65_536
CHUNKS_AHEAD = 4
OPENING = 1_000_000
"""The encoding is judged by this much of a file, or by what a pipe holds at first."""
# How zip, PDF, old Office, PNG, xz, zstd and bzip2 files start.
_NOT_TEXT = (b"PK\x03\x04", b"%PDF-", b"\xd0\xcf\x11\xe0", b"\x89PNG", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh91AY")
_LINE_END = re.compile(r"\r\n?|\n")


def split_lines(text: str) -> list[str]:
    """The events in a text box. `str.splitlines` would also cut at a form feed or a Unicode separator."""
    return [line for line in _LINE_END.split(text) if line.strip()]


class LineReader:
    """One odd line never ends a stream: it is repaired as far as needed, and `warn` is told once for each kind."""

    def __init__(self, read: Callable[[int], bytes], *, encoding: str = "", warn: Callable[[str], None]) -> None:
        """`read` returns what has arrived, without waiting for more, and nothing at the end."""
        self._read = read
        self._encoding = encoding
        self._warn = warn
        self._warned: set[str] = set()
        self._line = 0

    def batches(self) -> Iterator[list[str]]:
        """Lines as soon as they are there. What piles up while the caller works makes the next batch larger."""
        ready: queue.Queue[list[str] | BaseException | None] = queue.Queue(CHUNKS_AHEAD)
        threading.Thread(target=self._fill, args=[ready], name="reader", daemon=True).start()
        while True:
            parts = [ready.get(), *(ready.get() for _ in range(ready.qsize()))]
            lines = [line for part in parts if isinstance(part, list) for line in part]
            yield from (lines[start : start + BATCH] for start in range(0, len(lines), BATCH))
            if isinstance(parts[-1], BaseException):
                raise parts[-1]
            if parts[-1] is None:
                return

    def _fill(self, ready: "queue.Queue[list[str] | BaseException | None]") -> None:
        try:
            for lines in self._lines():
                repaired = [self._repair(line) for line in lines]
                ready.put([line for line in repaired if line.strip()])
            ready.put(None)
        except Exception as error:
            ready.put(error)

    def _lines(self) -> Iterator[list[str]]:
        rest = ""
        after_return = False
        for text in filter(None, self._texts()):
            # A CRLF may be split between two chunks.
            new_text = text.removeprefix("\n") if after_return else text
            after_return = text.endswith("\r")
            *lines, rest = _LINE_END.split(rest + new_text)
            # An endless line must not fill memory. One character too many is kept, so that the cut is reported.
            rest = rest[: TEXT + 1]
            yield lines
        yield [rest]

    def _chunks(self) -> Iterator[bytes]:
        size = OPENING
        while chunk := self._read(size):
            yield chunk
            size = CHUNK

    def _texts(self) -> Iterator[str]:
        start, chunks = _peek(self._chunks())
        if start.startswith(b"\x1f\x8b"):
            start, chunks = _peek(_unzipped(chunks))
        if start.startswith(_NOT_TEXT):
            raise Invalid("This is not a text file. Give plain text or gzip, with one event on each line.")
        encoding = self._encoding or decoding.detect(start)
        if not self._encoding and (note := decoding.describe(start.decode(encoding, "replace"), encoding)):
            self._warn(note)
        decoder = codecs.getincrementaldecoder(encoding)("replace")
        try:
            yield from map(decoder.decode, chunks)
            yield decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise Invalid(f"This cannot be read as {encoding}: {error}.") from None

    def _repair(self, line: str) -> str:
        self._line += 1
        # Files joined with `cat` have a byte order mark at the start of each.
        line = line.removeprefix("\ufeff")
        if "\ufffd" in line:
            self._warn_once(
                "has bytes that cannot be read, which are shown as “\ufffd”. If that is wrong, give --encoding."
            )
        if "\0" in line:
            self._warn_once("has a NUL character, which cannot be stored; it is left out.")
            line = line.replace("\0", "")
        if len(line) > TEXT:
            self._warn_once(f"is longer than {TEXT:,} characters; such lines are cut there.")
        return line[:TEXT]

    def _warn_once(self, problem: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            self._warn(f"Line {self._line:,} {problem}")


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """At least the first line, and the chunks again from their start."""
    start = bytearray()
    for chunk in chunks:
        start += chunk
        if b"\n" in chunk or b"\r" in chunk or len(start) >= CHUNK:
            break
    return bytes(start), chain([bytes(start)], chunks)


def _unzipped(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Rotated logs are gzip files, and `cat` may have joined several."""
    stream = zlib.decompressobj(wbits=31)
    try:
        for data in chunks:
            while data:
                stream = zlib.decompressobj(wbits=31) if stream.eof else stream
                yield stream.decompress(data, OPENING)
                data = stream.unused_data if stream.eof else stream.unconsumed_tail
        yield stream.flush()
    except zlib.error:
        raise Invalid("The gzip data is damaged.") from None
    if not stream.eof:
        raise Invalid("The gzip data ends too early.")
