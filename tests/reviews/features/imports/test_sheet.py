"""A sheet goes in, and comes back with the results."""

import csv
import io
import json
from datetime import date, datetime

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from reviews.features.imports import uploads
from reviews.models import Item
from reviews.models.imports import Import

NAMES = ["title", "title_de", "bullets", "description", "weight", "is_new"]
TYPES = {"bullets": "list", "weight": "number", "is_new": "boolean"}
LISTING = dict(zip(NAMES, ["=1+1", "Große Lampe", ["-a", "b"], " Two\r\nlines ", 1.5, False], strict=True))
HEADINGS = ["SKU", "Ticket", "Price (€)", "Remark", "Added", "Remark"]
ODD = [
    "007",
    "  padded ",
    "a\r\nb",
    "+49 30 123",
    "@home",
    "<b>&amp;",
    "灯 👩‍👩‍👧",
    "1e5",
    "TRUE",
    "'quoted",
    "-",
    None,
]


@pytest.fixture(autouse=True)
def _listings(world):
    world.pipeline(critics=[], fields=[{"name": name, "type": TYPES.get(name, "text")} for name in NAMES])
    world.models.script("writer", json.dumps(LISTING))


def download(world, format):
    return (
        world.browser(world.viewer)
        .get(f"/items/import/{Import.objects.latest('pk').public_id}/download/", {"format": format})
        .getvalue()
    )


def cells(content):
    return [list(row) for row in openpyxl.load_workbook(io.BytesIO(content)).worksheets[-1].iter_rows()]


def table(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_300_products_come_back_with_every_cell_unchanged(world, submit, workbook, capsysbinary):
    when = [date(2026, 3, 1), datetime.fromisoformat("2026-03-01 09:30"), True]
    rows = [[f"{n:05}", f"Lamp {n}", n + 0.25, ODD[n % 12], when[n % 3], n] for n in range(300)]
    original = workbook(HEADINGS, *rows)
    submit(original, name="products.xlsx")
    world.work()
    for item in Item.objects.order_by("pk")[:150]:
        world.decide(item)
    call_command("export", "--pipeline", "support", "--format", "xlsx")

    for content in (download(world, "xlsx"), capsysbinary.readouterr().out):
        back = cells(content)
        assert [[cell.value for cell in row[:6]] for row in back] == [
            [cell.value for cell in row] for row in cells(original)
        ]
        results = [[cell.value for cell in row[6:]] for row in back]
        assert results[0] == [*NAMES, "state"]
        assert results[1:151] == [["=1+1", "Große Lampe", "-a\nb", " Two\r\nlines ", 1.5, False, "approved"]] * 150
        assert results[151:] == [[None] * 6 + ["in_review"]] * 150
        assert "f" not in {cell.data_type for row in back for cell in row}


def test_no_cell_of_the_csv_is_a_formula(world, submit):
    submit("ticket,=heading\nLamp,=cmd()\n")
    world.decide(world.work(Item.objects.get()))
    headings, row = table(download(world, "csv"))
    assert (headings[1], row[1], row[2], row[4]) == ("'=heading", "'=cmd()", "'=1+1", "'-a\nb")


def test_an_import_starts_with_its_first_rows_and_goes_on_later(world):
    file = SimpleUploadedFile("rows.csv", b"ticket,note\nOne,\n,bad\nTwo,\nThree,\nFour,\n")
    uploads.receive(world.submitter, world.team.pipelines.get(), file)
    uploads.start(Import.objects.get(), skip_bad_rows=True, first=2)
    world.work()
    states = lambda: [(row[0], row[-1]) for row in table(download(world, "csv"))[1:]]  # noqa: E731
    begun = [("One", "in_review"), ("", "skipped"), ("Two", "in_review")]
    assert states() == [*begun, ("Three", "not_started"), ("Four", "not_started")]
    world.browser(world.admin).post(
        f"/items/import/{Import.objects.get().public_id}/", {"action": "resume", "first": 1}
    )
    world.work()
    assert states() == [*begun, ("Three", "in_review"), ("Four", "not_started")]


@pytest.mark.parametrize("format", ["xlsx", "csv"])
@pytest.mark.parametrize("then", ["nothing", "other fields", "no writer"])
def test_the_sheet_that_came_back_can_be_imported_again_and_adds_nothing(world, submit, format, then):
    if then == "no writer":
        world.pipeline(writer="none", task="", critics=[], fields=[{"name": "title"}])
    submit("ticket,title,state\n- Lamp,Old title,Ohio\n@desk,+1,Utah\n")
    world.work()
    world.decide(Item.objects.earliest("pk"))
    assert table(download(world, "csv"))[0][:4] == ["ticket", "title", "state", "title (Redraft)"]
    if then == "other fields":
        world.pipeline(critics=[], fields=[{"name": "slogan"}])
    submit(download(world, format), name=f"again.{format}")
    assert Item.objects.count() == 2


def test_a_text_too_long_for_a_workbook_is_refused_and_not_cut(world, submit):
    submit(f"ticket\n{'x' * 40_000}\n")
    page = world.browser(world.viewer).get(f"/items/import/{Import.objects.get().public_id}/download/", follow=True)
    assert "32,767" in page.text
    assert table(download(world, "csv"))[1][0] == "x" * 40_000


def test_the_command_goes_on_where_its_first_rows_ended(world, submit):
    assert "1 row left for later" in submit("ticket\nOne\nTwo\n", "--first", "1").out
    submit("ticket\nOne\nTwo\n")
    assert [row[0] for row in table(download(world, "csv"))] == ["ticket", "One", "Two"]
    assert Item.objects.count() == 2


def test_the_sheet_is_found_again_on_the_import_and_export_pages(world, submit):
    submit("ticket\nLamp\n")
    link = f"/items/import/{Import.objects.get().public_id}/download/"
    assert link in world.browser(world.submitter).get("/items/import/").text
    assert link in world.browser(world.viewer).get("/items/export/").text
