"""Files as help desks and spreadsheets write them."""

import io
import json
from datetime import date, datetime

import openpyxl
import pytest
from django.core.management import CommandError

from reviews.engine import workflow
from reviews.models import Item


def items():
    return list(Item.objects.order_by("id"))


def test_a_value_that_is_a_columns_name_makes_no_header(submit):
    rows = [f"10{n},Subject {n},Body {n},{'Draft' if n == 3 else 'Open'}\n" for n in range(6)]
    content = "ID,Subject,Description,Status\n" + "".join(rows)
    with pytest.raises(CommandError, match="The file has “id”, “subject”, “description”, “status”"):
        submit(content)
    submit(content, "--map", "description=ticket")
    assert [item.inputs["ticket"] for item in items()] == [f"Body {n}" for n in range(6)]


def test_a_ticket_number_is_not_taken_for_the_ticket(submit):
    content = "Ticket #,Description\n4800,Where is my lamp?\n"
    with pytest.raises(CommandError, match=r"Which column is “ticket”\?.*“description”"):
        submit(content)
    submit(content, "--map", "description=ticket")
    assert (items()[0].inputs, items()[0].metadata) == ({"ticket": "Where is my lamp?"}, {"ticket_#": "4800"})


def test_a_number_fills_its_input_when_nothing_else_could(submit):
    submit("Ticket #,Region\n4800,North\n")
    assert items()[0].inputs == {"ticket": "4800"}


@pytest.fixture
def odd_cells():
    book, file = openpyxl.Workbook(), io.BytesIO()
    sheet = book.active
    for row in [
        ("ticket", "price", "group"),
        ("Shown", 1200.5, "North"),
        ("Merged", 3),
        ("Hidden", 1, "x"),
        ("#N/A", 1, "x"),
        ("Never calculated", "=1+4", "x"),
    ]:
        sheet.append(row)
    sheet["B2"].number_format = '"€"#,##0.00'
    sheet.merge_cells("C2:C3")
    sheet.row_dimensions[4].hidden = True
    book.save(file)
    return file.getvalue()


def test_a_workbook_is_read_as_it_is_shown(submit, odd_cells):
    said = submit(odd_cells, "--skip-bad-rows", name="rows.xlsx").err
    assert [item.metadata for item in items()] == [
        {"price": "€1200.50", "group": "North"},
        {"price": "3", "group": "North"},
    ]
    assert "Row 4 is hidden" in said
    assert "row 5: ticket: It shows the error “#N/A”" in said
    assert "row 6: price: It is a formula that was never calculated" in said


def test_a_fault_in_a_column_that_is_left_out_makes_no_bad_row(submit, odd_cells):
    submit(odd_cells, "--skip-bad-rows", "--map", "price=ignore", name="rows.xlsx")
    assert items()[-1].inputs == {"ticket": "Never calculated"}


def test_a_style_in_the_last_column_is_no_value(submit, workbook):
    submit(workbook(["ticket"], ["Hi"], formats=[("XFD2", "0.00")]), name="rows.xlsx")
    assert (items()[0].inputs, items()[0].metadata) == ({"ticket": "Hi"}, {})


def test_half_an_emoji_is_imported_with_a_note(submit):
    said = submit(r'[{"ticket": "Thanks \ud83d \ud83d\ude00 \\ud83d"}]', name="rows.json").err
    assert items()[0].inputs == {"ticket": "Thanks \ufffd 😀 \\ud83d"}
    assert "halves of characters" in said


def test_nested_keys_are_columns(submit):
    submit(json.dumps({"id": 1, "data": {"ticket": "Where?", "order": "7", "priority": 3}}), name="rows.jsonl")
    (item,) = items()
    assert (item.inputs, item.priority, item.metadata) == ({"ticket": "Where?"}, 3, {"id": 1, "data": {"order": "7"}})


def test_nested_keys_stay_metadata_beside_outer_keys_that_fit(submit):
    submit(json.dumps({"ticket": "Where?", "plan": {"priority": "gold"}}), name="rows.jsonl")
    assert items()[0].metadata == {"plan": {"priority": "gold"}}


def test_redrafts_own_export_reads_back(world, command, submit):
    world.submit("=SUM(A1) is wrong", external_id="T-1", priority=3, metadata={"sku": "007", "tags": ["a"]})
    world.submit("'=kept", metadata={"other": "x"})
    before = [(item.external_id, item.priority, item.inputs, item.metadata) for item in items()]
    world.pipeline(slug="copy")
    submit(command("export", "--format", "csv").out, pipeline="copy")
    assert [(item.external_id, item.priority, item.inputs, item.metadata) for item in items()[2:]] == before


def test_priorities_may_be_words(submit):
    submit("ticket,Priority\na,High\nb,normal\nc, Low\nd,URGENT\n")
    assert [item.priority for item in items()] == [1, 0, -1, 2]


@pytest.mark.parametrize("order", [1, -1])
def test_rows_are_known_whatever_the_choices(submit, order):
    for options in [("--map", "id=external_id"), ()][::order]:
        submit("id,ticket\n1,a\n2,b\n", *options)
    assert len(items()) == 2


def test_a_file_that_went_to_the_wrong_input_can_be_cancelled_and_imported_again(world, submit):
    content = "subject,body\nLamp,Where is it?\n"
    submit(content, "--map", "subject=ticket")
    workflow.cancel(world.admin, items()[0])
    for _ in range(2):
        submit(content, "--map", "body=ticket")
    assert [item.inputs["ticket"] for item in items()] == ["Lamp", "Where is it?"]


@pytest.mark.parametrize("heading", ["id", "external_id"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "cells",
    [
        '3/5/2026,3/5/26 2:30 PM,"1,200.50"',
        '05.03.2026,05.03.2026 14:30,"1.200,50"',
        '5-Mar-26,"March 5, 2026 14:30",1200.50',
    ],
)
def test_a_sheet_is_known_again_when_it_is_saved_as_csv(submit, workbook, heading, order, cells):
    names = [heading, "ticket", "day", "time", "price"]
    row = [1, "Hi", date(2026, 3, 5), datetime.fromisoformat("2026-03-05 14:30"), 1200.5]
    book = workbook(names, row, formats=[("E2", "#,##0.00")])
    for content in [book, f"{','.join(names)}\n1,Hi,{cells}\n"][::order]:
        said = submit(content).out
    assert "1 already there" in said


def test_two_days_that_swap_day_and_month_are_two_rows(submit):
    for day in ("3/5/2026", "5/3/2026"):
        submit(f"ticket,day\nThe daily report,{day}\n")
    assert len(items()) == 2


def test_other_content_under_a_known_id_names_the_column(submit):
    submit("external_id,ticket,region\n1,Hi,North\n")
    with pytest.raises(CommandError, match="other content in “region”"):
        submit("external_id,ticket,region\n1,Hi,South\n")
