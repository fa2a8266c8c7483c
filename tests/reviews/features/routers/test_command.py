import gzip
import io
import json
import os

import pytest
from django.core.management import CommandError, call_command

from reviews.core.errors import Invalid
from reviews.features.routers.lines import LineReader
from tests.support.routing import line

LINES = ["café ouvert", "  二行目\u2028same event"]
TEXT = "\n".join(LINES)


def read(content, step=1 << 20, **options):
    source, warnings = io.BytesIO(content), []
    reader = LineReader(lambda size: source.read(min(size, step)), warn=warnings.append, **options)
    return [text for batch in reader.batches() for text in batch], warnings


@pytest.mark.parametrize("step", [1, 1000])
@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        f"\n{TEXT}\n \n".replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode(),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-le"),
        b"".join(gzip.compress(f"{each}\n".encode("utf-8-sig"), mtime=0) for each in LINES),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved_or_arrives(content, step):
    assert read(content, step) == (LINES, [])


def test_utf32_is_read():
    assert read(TEXT.encode("utf-32")) == (LINES, [])


def test_a_code_page_is_detected_and_named():
    text = "Dzień dobry, proszę o pomoc\nGdzie jest moje zamówienie? Czekam już tydzień"
    lines, warnings = read(text.encode("cp1250"))
    assert lines == text.splitlines()
    assert "read as Windows-1250" in warnings[0]


def test_a_stream_that_opens_in_ascii_or_with_colours_goes_on_as_utf8():
    assert read("ordinary\ncafé\n".encode(), step=9) == (["ordinary", "café"], [])
    assert read("\x1b[31mcafé\x1b[0m\n".encode()) == (["\x1b[31mcafé\x1b[0m"], [])


def test_odd_lines_are_mended_and_reported_once_for_each_kind():
    lines, warnings = read(b"ordinary\ncaf\xe9\nth\xe9\na\0b\n" + b"x" * 300_000 + b"\nlast", step=9)
    assert lines == ["ordinary", "caf\ufffd", "th\ufffd", "ab", "x" * 100_000, "last"]
    assert [warning.split()[1] for warning in warnings] == ["2", "4", "5"]
    assert read("привет".encode("cp1251"), encoding="cp1251") == (["привет"], [])


@pytest.mark.parametrize(
    "content", [b"PK\x03\x04 a workbook", gzip.compress(b"line\n" * 99, mtime=0)[:-9], b"\x1f\x8b broken"]
)
def test_what_is_not_text_is_refused(content):
    with pytest.raises(Invalid):
        read(content)


def test_a_line_in_a_pipe_is_handed_on_while_the_pipe_stays_open():
    out, into = os.pipe()
    batches = LineReader(lambda size: os.read(out, size), warn=print).batches()
    os.write(into, b"a\nhalf")
    assert next(batches) == ["a"]
    os.write(into, b" done\n")
    assert next(batches) == ["half done"]
    os.close(into)
    assert not list(batches)
    os.close(out)


def route(*arguments):
    out = io.StringIO()
    call_command("route", *map(str, arguments), stdout=out, stderr=io.StringIO())
    return [json.loads(text) for text in out.getvalue().splitlines()]


def test_the_command_stores_a_file_and_a_dry_run_does_not(logs, tmp_path):
    path = tmp_path / "access.log"
    path.write_text(f"{line()}\n" * 1500 + line(500))
    assert [row["route"] for row in route("logs", path, "--dry-run")] == ["normal"] * 1500 + [None]
    assert not logs.events
    assert route("logs", path) == [{"accepted": 1501, "pending": 1, "counts": {"normal": 1500}}]
    assert (logs.counts, logs.totals.pending) == ({"normal": 1500}, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere", __file__], "no router"),
        (["logs", "missing.log"], "Cannot read missing.log"),
        (["logs", __file__, "--encoding", "zip"], "not a known text encoding"),
    ],
)
def test_the_command_names_a_mistake(logs, arguments, message):
    with pytest.raises(CommandError, match=message):
        route(*arguments)
    assert not logs.events
