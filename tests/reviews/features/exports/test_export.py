import csv
import io
import json

import pytest

from reviews.engine import workflow
from reviews.features.exports import paging
from reviews.models import Revision
from tests.support.world import DRAFT


@pytest.fixture
def export(command):
    def run(name="jsonl", *options):
        out = command("export", "--format", name, *options).out
        return list(csv.DictReader(io.StringIO(out)) if name == "csv" else map(json.loads, out.splitlines()))

    return run


def test_only_an_approval_that_took_effect_gives_approved_text(world, export):
    world.decide(world.drafted(), text="Edited.")
    world.decide(world.drafted(), undoable=True)
    world.decide(world.drafted(), "decline")
    world.submit()
    records = export()
    assert (records[0]["approved_text"], records[0]["reviewers"]) == ("Edited.", ["reviewer@example.com"])
    assert [record["approved_text"] for record in records[1:]] == [None] * 3
    assert [(row["approved_text"], row["unapproved_draft"]) for row in export("csv")[:2]] == [
        ("Edited.", ""),
        ("", DRAFT),
    ]
    assert len(export("jsonl", "--state", "approved")) == len(export("chat")) == 1


def test_cells_never_become_formulas(world, export):
    risky = ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", " =1", "\r=1"]
    for text in [*risky, "-5", "a|b=c"]:
        world.submit(text)
    assert [row["inputs.ticket"] for row in export("csv")] == [*(f"'{text}" for text in risky), "-5", "a|b=c"]


def test_rejections_and_edits_give_preference_pairs(world, export):
    item = world.drafted()
    world.models.script("writer", "A second, quite different try.")
    world.decide(world.work(world.decide(item, "reject", "Shorter")), text="Mine.")
    prompt = [{"role": "user", "content": "Reply to this ticket: Where is my lamp?"}]
    answer = [{"role": "assistant", "content": "Mine."}]
    assert export("chat") == [{"messages": prompt + answer}]
    pairs = export("preference")
    assert [(pair["input"]["messages"], pair["preferred_output"]) for pair in pairs] == [(prompt, answer)] * 2
    assert [pair["non_preferred_output"][0]["content"] for pair in pairs] == [DRAFT, "A second, quite different try."]


def test_undone_decisions_and_sample_drafts_give_no_training_data(world, export):
    item = world.decide(world.drafted(), "reject", "No", text="Rejected edit.", undoable=True)
    item = workflow.undo(world.reviewer, item.pending)
    assert export("chat") == []
    world.decide(workflow.restore(world.reviewer, item, revision=2, number=1))
    sample = world.decide(world.drafted(), text="An edited sample.")
    Revision.objects.filter(item=sample, number=1).update(provider="sample")
    assert [chat["messages"][-1]["content"] for chat in export("chat")] == [DRAFT]
    assert export("preference") == []


def test_the_download_streams_the_filter_in_its_order(world, monkeypatch):
    monkeypatch.setattr(paging, "PAGE", 2)
    for ticket in ("lamp 1", "desk", "lamp 2", "lamp 3"):
        world.submit(ticket)
    response = world.browser(world.viewer).get("/items/export/?q=lamp&format=csv")
    rows = csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig")))
    assert [row["inputs.ticket"] for row in rows] == ["lamp 3", "lamp 2", "lamp 1"]
    assert world.browser(world.outsider).get("/items/export/?format=jsonl").getvalue() == b""


@pytest.mark.parametrize("query", ["format=pdf", "state=aproved&format=csv"])
def test_a_bad_parameter_exports_nothing(world, query):
    assert world.browser(world.viewer).get(f"/items/export/?{query}").status_code == 422


def test_queries_do_not_grow_with_the_items(world, export, django_assert_max_num_queries):
    for _ in range(12):
        world.decide(world.drafted(), text="Edited.")
    for name in ("csv", "preference"):
        with django_assert_max_num_queries(12):
            assert len(export(name)) == 12
