import csv
import io
import json
from contextlib import suppress
from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.core import limits
from reviews.core.errors import Invalid
from reviews.core.tables import reading
from reviews.core.tables.table import Options
from tests.support.import_files import FILES

CLEAN = 'ticket,code\n"Café, “now”; please",007\n"Two\nlines",12345678901234567890\n'
ROWS = [{"ticket": "Café, “now”; please", "code": "007"}, {"ticket": "Two\nlines", "code": "12345678901234567890"}]


def read(content, name="rows.csv", **options):
    data = content.encode() if isinstance(content, str) else content
    return list(reading.read(io.BytesIO(data), name, {"ticket"}, Options(**options)).rows)


def values(content, **options):
    return [row.problem or row.values for row in read(content, **options)]


def written(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([ROWS[0].keys(), *(row.values() for row in ROWS)])
    return text.getvalue()


SAVED_AS = {
    **{name: CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    "semicolons": written(delimiter=";"),
    "tabs": written(delimiter="\t"),
    "old Mac line ends": written(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "separator line": "sep=;\r\n" + written(delimiter=";"),
    "header in capitals": CLEAN.replace("ticket,code", " TICKET ,Code "),
    "title": "Tickets, March\n\n" + CLEAN,
    "title that is a column's name": "Ticket\n" + CLEAN,
    "export details": "Exported by,Ann\nDate,today\n" + CLEAN,
    "empty rows": CLEAN.replace("007\n", "007\n\n , \n") + ",\n\n",
    "trailing separator": written(lineterminator=",\r\n", quoting=csv.QUOTE_ALL),
    "space after the separator": CLEAN.replace(",code", ", code").replace('",', '", '),
    "JSON": json.dumps(ROWS, indent=2),
    "JSON in an envelope": json.dumps({"results": ROWS, "next": None}),
    "JSON Lines": "\r\n\r\n".join(map(json.dumps, ROWS)).encode("utf-16"),
    "the API's bodies": "\n".join(json.dumps({"inputs": row}) for row in ROWS),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(way):
    assert values(SAVED_AS[way]) == ROWS


def test_one_column_keeps_its_commas_and_quotes():
    found = values('Ticket\nHello, again\n"Urgent" she said\n"a\nb"\nx;y\n')
    assert [row["ticket"] for row in found] == ["Hello, again", '"Urgent" she said', "a\nb", "x;y"]


def test_a_value_that_is_an_inputs_name_is_not_taken_for_the_header():
    assert values("body,type\nHi,ticket\nBye,ticket\n")[0] == {"body": "Hi", "type": "ticket"}


def test_a_file_without_a_header_loses_no_row():
    assert values("Hi, there\nBye\n", header_row=0) == [{"column_1": "Hi, there"}, {"column_1": "Bye"}]


def test_rows_are_numbered_as_a_spreadsheet_shows_them():
    assert [row.number for row in read("Title\n\n" + CLEAN + "\nLast,1")] == [4, 5, 7]


@pytest.mark.parametrize(
    ("row", "problem"),
    [("a, b,1", "more values"), ("ticket,code", "repeats the header"), ("Total,12", "totals"), ('"a" b,1', "quote")],
)
def test_a_row_that_is_no_data_is_marked(row, problem):
    assert problem in values(f"ticket,code\nHi,1\n{row}\n")[1]


def test_workbook_cells_stay_as_typed(workbook):
    cells = [
        7,
        12.5,
        0.15,
        0.1 + 0.2,
        123456789012345,
        date(2026, 3, 5),
        datetime.fromisoformat("2026-03-05 09:30"),
        True,
    ]
    formats = [("A4", "000"), ("B4", "0.00"), ("C4", "0%"), ("G4", "d/m/yy h:mm")]
    (row,) = read(workbook(["Export"], [], ["Ticket", *"bcdefgh"], cells, formats=formats))
    typed = ["007", "12.50", "15%", "0.3", "123456789012345", "2026-03-05", "2026-03-05 09:30", "TRUE"]
    assert (row.number, list(row.values.values())) == (4, typed)


def test_the_sheet_with_the_expected_column_is_read_and_two_are_ambiguous(workbook):
    assert values(workbook(["ticket"], ["Hi"], Notes=[["Read me"], ["first"]])) == [{"ticket": "Hi"}]
    both = workbook(["ticket"], ["Hi"], April=[["ticket"], ["Bye"]])
    with pytest.raises(Invalid, match="several sheets"):
        read(both)
    assert values(both, sheet="April") == [{"ticket": "Bye"}]


def test_json_numbers_stay_as_typed():
    found = values('[{"ticket": 19.90, "a": 12345678901234567890, "b": 0.5, "c": [1]}]')
    assert found == [{"ticket": "19.90", "a": 12345678901234567890, "b": 0.5, "c": [1]}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ('ticket,code\n"Hi,1\nBye,2\n', "Row 2 opens a quote"),
        (bytes(range(256)) * 4, "Line 2 is not valid UTF-8"),
        (b"PK\x03\x04 cut off", "not a readable xlsx"),
        (b"%PDF-1.7", "PDF"),
        ('[{"ticket": "a",}]', "comma stands after"),
        ('[{"ticket": "a", "ticket": "b"}]', "stands twice"),
        ('[{"a: b": 1, "a: b": 2}]', "a: b.* stands twice"),
        ('[{"ticket": "a', "unterminated string.$"),
        pytest.param(f'[{{"ticket": {"1" * 5000}}}]', "too many digits", id="long number"),
        ('[{"ticket": ' + "[" * 5000, "nested too deeply"),
        (",".join(f"c{n}" for n in range(501)), "more than 500 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(content, cause):
    with pytest.raises(Invalid, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("name", "tickets"),
    [
        ("polish-cp1250.csv", ["Dzień dobry, proszę o pomoc", "Gdzie jest moje zamówienie? Czekam już tydzień"]),
        ("spanish-macroman.csv", ["Mi señal está rota", "¿Dónde está mi lámpara?"]),
        ("chinese-gbk.csv", ["我的台灯什么时候到？", "请尽快退款"]),
    ],
)
def test_a_file_in_a_local_code_page_is_read_exactly(name, tickets):
    assert [row["ticket"] for row in values((FILES / name).read_bytes())] == tickets


def test_a_note_shows_how_a_code_page_reads_even_far_down_the_file():
    content = "ticket\n" + "Where is my lamp?\n" * 20_000 + "Café closed\n"
    table = reading.read(io.BytesIO(content.encode("cp1252")), "rows.csv", {"ticket"}, Options())
    assert "which gives “Café closed”" in table.notes[0]


def test_a_named_encoding_is_used():
    assert values("ticket\nГде\n".encode("cp1251"), encoding="cp1251") == [{"ticket": "Где"}]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(
    st.lists(
        st.sampled_from([b"ticket", b"sep=", b"\xff\xfe", b'{"a":', *(bytes([b]) for b in b',;\t"\r\n []{}1\0\xe9')])
    ),
    st.sampled_from(["a.csv", "a.json"]),
)
def test_any_bytes_are_read_or_refused(pieces, name):
    with suppress(Invalid):
        assert all(row.number > 0 for row in read(b"".join(pieces), name))


def test_a_value_past_the_csv_readers_limit_is_refused_as_too_long():
    with pytest.raises(Invalid, match=f"Row 2 has a value of more than {limits.TEXT:,} characters"):
        read(f'ticket,code\n"{"x" * (csv.field_size_limit() + 1)}",1\n')
