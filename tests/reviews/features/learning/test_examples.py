import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from reviews.models import Item
from reviews.models.learning import Example, ExampleFile
from tests.support.fields import use_fields

GOOD_FILE = "Ticket;Draft;Label\nBroken?;We guarantee it.;Rejected\nLate?;It ships today.;good\n"


def upload(world, content, name="labels.csv"):
    data = {"pipeline": "support", "file": SimpleUploadedFile(name, content.encode())}
    return world.browser(world.admin).post("/insights/backtests/-/examples/", data, follow=True)


def test_examples_give_a_cold_start_without_becoming_items(world, tmp_path):
    rows = [{"ticket": "a", "draft": "We guarantee it.", "label": False}, {"ticket": "b", "draft": "No.", "label": 1}]
    (path := tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for _ in range(2):
        out = io.StringIO()
        call_command(
            "backtest", "tone", "--pipeline=support", "--json", f"--examples={path}", stdout=out, stderr=io.StringIO()
        )
        assert json.loads(out.getvalue()).items() >= {"samples": 2, "missed": 1, "agreed": 1}.items()
    assert "Reply to this ticket: a" in "".join(world.models.prompts("judge"))
    assert not Item.objects.exists()


def test_a_file_is_imported_once_and_can_be_removed_by_its_own_team(world):
    assert "Imported 2 labelled examples." in upload(world, GOOD_FILE).text
    assert "2 had been imported before" in upload(world, GOOD_FILE).text
    assert "opposite label" in upload(world, GOOD_FILE.replace("good", "bad")).text
    assert list(Example.objects.values_list("inputs__ticket", "good")) == [("Broken?", False), ("Late?", True)]
    address = f"/insights/backtests/-/examples/{ExampleFile.objects.get().public_id}/remove/"
    assert world.browser(world.outsider).post(address).status_code == 404
    world.browser(world.admin).post(address)
    assert not Example.objects.exists()


@pytest.mark.parametrize("writer", [{"kind": "chat"}, None])
def test_a_draft_with_fields_may_have_a_column_for_each(world, writer):
    use_fields(world, writer=writer)
    assert "a column for each field" in upload(world, "ticket,label\nLate?,good\n").text
    assert "Row 2: The draft is empty" in upload(world, "ticket,reply,label\nLate?,,good\n").text
    upload(world, "ticket,Subject,reply,refund,label\nLate?,Your lamp,We guarantee it.,49,bad\n")
    assert json.loads(Example.objects.get().text) == {"subject": "Your lamp", "reply": "We guarantee it.", "refund": 49}
    out = io.StringIO()
    call_command("backtest", "house-rules", "--pipeline=support", "--json", stdout=out, stderr=io.StringIO())
    assert json.loads(out.getvalue())["caught"] == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ticket,draft\na,b\n", "needs the columns “draft” and “label”"),
        ("draft,label\nb,good\n", "No column fills “ticket”"),
        ("ticket,draft,label\na,b,good\na,c,maybe\n", "Row 3: The label is “maybe”"),
        ("ticket,draft,label\na,,good\n", "Row 2: The draft is empty"),
        ('{"ticket": "a", "draft": "b\\u0000", "label": "good"}', "cannot be stored"),
        ("%PDF-1.7", "This is a PDF"),
    ],
)
def test_a_faulty_file_is_refused_whole(world, content, message):
    response = upload(world, content)
    assert (response.status_code, message in response.text, ExampleFile.objects.exists()) == (422, True, False)
