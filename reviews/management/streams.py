"""Commands whose results are piped to other programs."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import CommandError
from django.core.management.base import OutputWrapper


@contextmanager
def piped(stdout: OutputWrapper) -> Iterator[None]:
    """Write UTF-8 whatever the locale, and end quietly when the reader has had enough, as `head` does."""
    if hasattr(stdout, "reconfigure"):  # A StringIO given to call_command has no encoding to set.
        stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        try:
            yield
        finally:
            stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would report the same fault again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise CommandError(f"Cannot write: {error.strerror}.") from None
