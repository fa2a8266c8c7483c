"""Files that are sent as they are made."""

from collections.abc import Iterable, Iterator
from io import BufferedRandom
from itertools import chain

from django.http import FileResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from reviews.engine.steps.connections import release_connection

CHUNK_CHARACTERS = 64_000
CSV = "text/csv"


def download(content: Iterator[str] | BufferedRandom, name: str, media_type: str) -> StreamingHttpResponse:
    """Of lines, or of a file, which it closes."""
    if isinstance(content, BufferedRandom):
        release_connection()
        return FileResponse(content, as_attachment=True, filename=name, content_type=media_type)
    # Without the mark, Excel reads UTF-8 in the computer's own code page.
    lines = chain(["\ufeff"] if media_type == CSV else [], content)
    return StreamingHttpResponse(
        _chunks(lines),
        content_type=f"{media_type}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, name) or ""},
    )


def _chunks(lines: Iterable[str]) -> Iterator[str]:
    chunk = ""
    for line in lines:
        chunk += line
        if len(chunk) >= CHUNK_CHARACTERS:
            # A slow download must not keep a connection from the pool.
            release_connection()
            yield chunk
            chunk = ""
    yield chunk
