import json
from decimal import Decimal

import pytest
from django.core.management import CommandError

from reviews.core.tables import table
from reviews.features.imports import checking, storing
from reviews.models import Event, Item, Step

FILE = "External ID,Ticket,Priority,Draft,Sales Region\nT-1,Where is it?,5,,North\n,It broke,,Sorry!,007\n"


def tickets():
    return [item.inputs["ticket"] for item in Item.objects.order_by("id")]


def test_columns_fill_fields_by_name_and_the_rest_is_metadata(submit):
    assert submit(FILE).out == "Imported 2 rows into support; 0 already there, 0 skipped.\n"
    first, second = Item.objects.order_by("id")
    assert (first.external_id, first.priority, first.inputs) == ("T-1", 5, {"ticket": "Where is it?"})
    assert (second.metadata, second.revisions.get().text) == ({"sales_region": "007"}, "Sorry!")


def test_a_dry_run_prints_the_inputs_and_stores_nothing(submit):
    lines = submit(FILE, "--dry-run").out.splitlines()
    assert list(map(json.loads, lines)) == [{"ticket": "Where is it?"}, {"ticket": "It broke"}]
    assert not Item.objects.exists()


def test_a_dry_run_prices_the_environments_provider_without_storing_it(world, submit, settings):
    settings.OPENAI_API_KEY = "sk-test-key"
    world.pipeline(provider="default", model="", critics=[])
    assert "$" in submit(FILE, "--dry-run").err
    assert not world.team.providers.filter(slug="default").exists()
    assert not world.team.secrets.exists()


def test_bad_rows_are_listed_and_change_nothing_unless_skipped(submit):
    content = "ticket,priority\nFine,1\n,1\nHi,soon\n ,2\nNul\0,1\n"
    with pytest.raises(
        CommandError, match=r"4 of 5 rows.*Rows 3, 5: “ticket” is empty.*Row 4: priority.*Row 6.*U\+0000"
    ):
        submit(content)
    assert not Item.objects.exists()
    assert "Skipping row 4" in submit(content, "--skip-bad-rows").err
    assert tickets() == ["Fine"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("body\nHi\n", "No column fills “ticket”.*--map"),
        ("ticket,Ticket\na,b\n", "Several columns are named"),
        ("ticket\n", "no rows"),
        ('{"ticket": ' + "[" * 40 + "]" * 40 + "}", "nested more than 32"),
        ("external_id,ticket\n1,a\n1,b\n", "Row 3: external_id: “1” is also in row 2"),
        ("ticket\n#N/A\n", "Row 2: ticket: It shows the error “#N/A”"),
        ('{"ticket": "a"}\n{"ticket": \n', "Row 2: It is not valid JSON"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(submit, content, cause):
    with pytest.raises(CommandError, match=cause):
        submit(content)
    assert not Item.objects.exists()


@pytest.mark.parametrize("typed", ["12", " +12 ", "12.0", "1.2E+01", "１２"])
def test_a_priority_may_be_written_as_spreadsheets_do(submit, typed):
    submit(f"ticket,priority\nHi,{typed}\n")
    assert Item.objects.get().priority == 12


def test_columns_can_be_mapped_by_hand(submit):
    submit("Body,priority,secret\nHi,High,x\n", "--map=Body=ticket", "--map=priority=metadata", "--map=secret=ignore")
    assert Item.objects.values_list("inputs", "metadata").get() == ({"ticket": "Hi"}, {"priority": "High"})


def test_rows_are_recognised_in_any_format_and_identical_ones_are_counted(submit, workbook):
    submit('ticket,n,external_id\n"A\r\nB",1,\nSame,2,\nSame,2,\nC,3,7\n')
    rows = [("Same", 2, None), ("C", 3, 7), ("A\nB", 1, None), ("Same", 2, None)]
    submit(workbook(["TICKET", "N", "External id"], *rows))
    submit(json.dumps([dict(zip(("ticket", "N", "external_id"), row, strict=True)) for row in rows]))
    assert tickets() == ["A\r\nB", "Same", "Same", "C"]
    submit("ticket,n\nNew,1\nSame,2\nSame,2\nSame,2\nSame,9\n")
    assert tickets()[4:] == ["New", "Same", "Same"]
    assert Step.objects.filter(kind="draft").count() == 7


def test_an_external_id_from_the_api_is_a_repeat_or_a_clash(world, submit):
    world.submit("Hi", external_id="T-1")
    assert "1 already there" in submit("external_id,ticket\nT-1,Hi\n").out
    with pytest.raises(CommandError, match="submitted before with other content"):
        submit("external_id,ticket\nT-1,Bye\n")


def test_an_interrupted_import_is_finished_by_running_it_again(submit, monkeypatch):
    def press_ctrl_c(count):
        raise KeyboardInterrupt

    content = "ticket\n" + "Same\n" * 70
    monkeypatch.setattr(checking, "BATCH_ROWS", 30)
    with monkeypatch.context() as patch:
        patch.setattr(storing, "yield_to_other_writers", press_ctrl_c)
        with pytest.raises(CommandError, match="Interrupted"):
            submit(content)
    assert "Imported 40 rows into support; 30 already there" in submit(content).out
    for model in (Step, Event):
        assert sorted(model.objects.exclude(item=None).values_list("item", flat=True)) == sorted(
            i.pk for i in Item.objects.all()
        )


def test_a_single_item_waits_for_at_most_one_row_of_an_earlier_import(world, submit):
    submit("ticket\na\nb\nc\nd\n")
    single = world.submit("Alone")
    world.work()
    assert single in [event.item for event in Event.objects.filter(type="item.ready")[:2]]


def test_the_estimate_follows_prices_and_an_unknown_one_is_not_zero(world, submit):
    content = "ticket\n" + "Hi\n" * 10
    assert (
        "cost: unknown (no price is set for judge, writer). Model calls: 20 to 90." in submit(content, "--dry-run").err
    )
    prices = {name: {"input": 0, "output": Decimal(1000)} for name in ("writer", "judge")}
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "prices": prices}])
    # A draft costs $0.30 and a critique $0.15: one of each at least, three and six at most.
    assert "cost: $4.50 to $18.00." in submit(content, "--dry-run").err


def test_a_long_draft_fits_and_the_limits_are_kept(submit, monkeypatch):
    submit(f"ticket,draft\nHi,{'x' * 200_000}\n")
    assert len(Item.objects.get().revisions.get().text) == 200_000
    monkeypatch.setattr(table, "MAX_ROWS", 2)
    with pytest.raises(CommandError, match="limit of 2 rows"):
        submit("ticket\na\nb\nc\n")
    monkeypatch.setattr(table, "MAX_BYTES", 5)
    with pytest.raises(CommandError, match="larger than the limit"):
        submit("ticket\na\n")
    assert Item.objects.count() == 1
