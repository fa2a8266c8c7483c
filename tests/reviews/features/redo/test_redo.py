"""Drafting items again on the current version."""

import json
from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reviews.core.errors import Conflict, Invalid
from reviews.engine import workflow
from reviews.engine.steps import bulk_runs
from reviews.engine.steps.job import Lane
from reviews.engine.workflow import claims
from reviews.features.imports import uploads
from reviews.features.insights import tallies
from reviews.features.redo import batches
from reviews.models import Comment, Item, Step
from reviews.models.bulk_runs import Redo, RedoRow
from reviews.models.imports import Import
from reviews.models.insights import Counted, DayTally
from reviews.models.review import UnsentEdit
from reviews.tasks import job_for
from tests.support.fields import WRITTEN, use_fields
from tests.support.model_server import refuses
from tests.support.stages import fresh
from tests.support.steps import claim_next
from tests.support.world import DRAFT

BETTER = "A better reply."


def improve(world, **changes):
    world.models.script("better", BETTER)
    return world.pipeline(model="better", **changes)


def redone(world, item):
    return world.work(workflow.redo(world.reviewer, item))


def planned(client, query="pipeline=support"):
    address = client.post(f"/items/redo/?{query}")["location"]
    return address, Redo.objects.latest("id")


def test_an_item_keeps_its_id_history_and_comments_and_loses_its_approvals(world):
    world.pipeline(approvals=2, check_comments=False)
    item = world.drafted()
    item = world.work(world.decide(item, "reject", comments=[Comment(text="Name the day.", quote="ships today")]))
    world.decide(item)
    improve(world, approvals=2, check_comments=False)
    answer = world.api(world.reviewer).post(f"/items/{item.public_id}/redo")
    assert (answer.status_code, answer.json()["id"], answer.json()["state"]) == (200, item.public_id, "drafting")
    assert not item.decisions.approvals().exists()
    item = world.work(item)
    assert (item.version.number, item.shown.number, item.shown.text, item.missing) == (3, 3, BETTER, 2)
    (prompt,) = world.models.prompts("better")
    assert ("Name the day." in prompt, DRAFT in prompt) == (True, False)
    with pytest.raises(Conflict):
        world.decide(item, revision=2)
    assert world.work(world.decide(item)).state == "in_review"


def test_a_rejection_after_a_redo_is_answered_as_usual(world):
    world.pipeline(check_comments=False)
    item = world.drafted()
    improve(world, check_comments=False)
    item = world.work(world.decide(redone(world, item), "reject", "Shorter."))
    assert (item.shown.purpose, item.shown.parent.number) == ("redraft", 2)


def test_failed_and_cancelled_items_come_back_and_decided_ones_do_not(world, admin):
    approved, cancelled = world.work(world.decide(world.drafted())), workflow.cancel(world.admin, world.drafted())
    world.models.script("writer", refuses())
    failed = world.drafted()
    assert "Retry with current settings" not in admin.get(f"/items/{failed.public_id}/").text
    improve(world)
    assert "Retry with current settings" in admin.get(f"/items/{failed.public_id}/").text
    for item in (redone(world, failed), redone(world, cancelled)):
        assert (item.state, item.closed_at, item.shown.text) == ("in_review", None, BETTER)
    assert world.api(world.admin).post(f"/items/{approved.public_id}/redo").status_code == 409


def test_an_item_that_its_thread_has_replaced_stays_replaced(world):
    old, _ = world.submit(thread="7"), world.submit("And another thing", thread="7")
    with pytest.raises(Conflict, match="newer message"):
        workflow.redo(world.reviewer, old)


def test_the_new_version_has_its_whole_budget(world):
    item = world.drafted()
    improve(world, token_budget=item.usage.tokens)
    assert redone(world, item).reason == "passed"


def test_a_draft_that_was_handed_in_is_checked_again_and_not_replaced(world):
    world.pipeline(writer=None, critics=[])
    item = world.drafted(draft="We guarantee it.")
    world.pipeline(writer=None)
    item = redone(world, item)
    assert (item.shown.text, item.shown.number, item.reason) == ("We guarantee it.", 2, "checks_failed")


def test_an_old_draft_comes_back_without_its_old_passes_and_not_into_fields(world, admin):
    item = world.drafted()
    improve(world)
    item = workflow.restore(world.reviewer, redone(world, item), revision=2, number=1)
    assert (item.shown.standing_critiques, workflow.can_recheck(item)) == ({}, True)
    use_fields(world)
    workflow.redo(world.reviewer, item)
    for _ in ("drafting", "in review"):
        for view in ("", "?tab=edit", "changes/", "history/"):
            assert admin.get(f"/items/{item.public_id}/{view}").status_code == 200
        item = world.work(item)
    assert item.shown.has_fields
    with pytest.raises(Invalid, match="now has fields"):
        workflow.restore(world.reviewer, item, revision=item.shown.number, number=1)


def tallies_by_version(world):
    assert tallies.catch_up(world.team, seconds=60)
    return {tally.version.number: Counter(tally.counts) for tally in DayTally.objects.all()}


@pytest.mark.parametrize("events_in_a_turn", [1, 600])
@pytest.mark.parametrize("counted_before", [True, False])
def test_insights_leave_each_version_its_own_drafts_decisions_and_cost(
    world, monkeypatch, counted_before, events_in_a_turn
):
    monkeypatch.setattr(tallies, "BATCH", events_in_a_turn)
    old = world.pipeline(check_comments=False).version.number
    item = world.work(world.decide(world.drafted(), "reject", "Shorter."))
    old_tokens = item.usage.tokens
    if counted_before:
        tallies_by_version(world)
    improve(world, check_comments=False)
    item = world.work(world.decide(redone(world, item)))
    counts = tallies_by_version(world)
    keys = ("items", "first|rejected", "first|approved", "critic|tone|pass", "approved", "tokens")
    assert [counts[old][key] for key in keys] == [1, 1, 0, 2, 0, old_tokens]
    assert [counts[old + 1][key] for key in keys] == [1, 0, 1, 1, 1, item.usage.tokens - old_tokens]


def test_insights_count_each_check_of_a_handed_in_draft_under_the_version_that_made_it(world):
    item = world.drafted(draft=DRAFT)
    for rewrites in (0, 1):
        world.pipeline(max_rewrites=rewrites)
        item = redone(world, item)
    assert [counts["critic|tone|pass"] for counts in tallies_by_version(world).values()] == [1, 1, 1]


def test_insights_keep_an_edit_to_a_field_that_the_new_version_lacks(world):
    pipeline = use_fields(world)
    item = workflow.edit(world.reviewer, world.drafted(), revision=1, text=json.dumps(WRITTEN | {"refund": 5}))
    world.decide(item, "reject", "Shorter.")
    use_fields(world, fields=[{"name": "reply"}])
    redone(world, item)
    assert tallies_by_version(world)[pipeline.version.number][f"field|{pipeline.pk}:refund|edited"] == 1


def test_insights_do_not_count_again_what_the_first_release_counted_as_cancelled(world):
    item = workflow.cancel(world.admin, world.drafted())
    before = tallies_by_version(world)[1]
    Counted.objects.update(version=None, counts=None)
    improve(world)
    redone(world, item)
    counts = tallies_by_version(world)
    assert (counts[1], counts[2]["items"]) == (before, 1)


def test_a_saved_pipeline_offers_to_redo_and_passes_over_what_it_should(world, admin):
    plain, edited, opened = (
        world.drafted(inputs={"ticket": name, "order": "1"}) for name in ("Plain", "Edited", "Open")
    )
    lacking, cancelled = world.drafted("Lacking"), workflow.cancel(world.admin, world.drafted())
    workflow.edit(world.reviewer, edited, revision=1, text="Mine")
    claims.take(world.colleague, opened)
    assert "older version" not in admin.get("/pipelines/support/").text
    improve(world, task="{{ ticket }} {{ order }}")
    assert "4 undecided items are on older versions" in admin.get("/pipelines/support/").text

    address, _ = planned(admin, "pipeline=support&mark=outdated")
    page = admin.get(address).text
    assert ("Redo 1 item" in page, "needs the input “order”" in page, "Include the 2 that people" in page) == (
        True,
    ) * 3
    admin.post(address, {"do": "start"})
    world.work()
    items = (plain, edited, opened, lacking, cancelled)
    assert [fresh(each).shown.text for each in items] == [BETTER, "Mine", DRAFT, DRAFT, DRAFT]
    for action in ("take_touched", "start"):
        admin.post(address, {"do": action})
    world.work()
    assert [fresh(each).shown.text for each in items] == [BETTER, BETTER, BETTER, DRAFT, DRAFT]
    assert plain.revisions.count() == 2


def test_what_people_do_after_the_plan_is_respected(world, admin):
    edited, approved, cancelled = (world.drafted() for _ in range(3))
    improve(world)
    _, redo = planned(admin)
    workflow.edit(world.reviewer, edited, revision=1, text="Mine")
    world.decide(approved)
    workflow.cancel(world.admin, cancelled)
    bulk_runs.start(redo)
    world.work()
    assert list(redo.rows.order_by("item").values_list("outcome", flat=True)) == ["touched", "refused", "refused"]
    assert not world.models.prompts("better")


def test_a_redo_holds_back_can_be_stopped_and_repeats_nothing_after_a_crash(world, admin, monkeypatch):
    monkeypatch.setattr(batches, "IN_FLIGHT", 2)
    for _ in range(5):
        world.drafted()
    improve(world)
    _, redo = planned(admin)
    bulk_runs.start(redo)
    crashing = job_for(claim_next(Lane.BULK))
    for _ in range(2):
        crashing.prepare()
        crashing.call()
    assert Item.objects.filter(state="drafting").count() == 2
    bulk_runs.cancel(redo)
    world.work(hurry=True)
    assert Item.objects.filter(shown__text=BETTER).count() == 2
    bulk_runs.start(redo)
    while Step.objects.exists():
        world.work(hurry=True)
    assert (Redo.objects.get().state, len(world.models.prompts("better"))) == ("done", 5)


def test_importing_cancelled_rows_again_offers_to_redo_them(world, admin):
    def upload():
        found = uploads.receive(world.admin, world.team.pipelines.get(), SimpleUploadedFile("a.csv", b"ticket\nA\nB\n"))
        world.work()
        return found.public_id

    uploads.start(Import.objects.get(public_id=upload()), skip_bad_rows=False)
    world.work()
    workflow.cancel(world.admin, Item.objects.get(title="A"))
    again = upload()
    assert "Redo it…" in admin.get(f"/items/import/{again}/").text
    _, redo = planned(admin, f"file={again}&state=cancelled")
    assert [row.item.title for row in redo.rows.all()] == ["A"]


def test_a_handed_in_draft_that_was_rejected_does_not_come_back(world):
    world.pipeline(check_comments=False)
    item = world.work(world.decide(world.drafted(draft="The refund is 5000."), "reject", "It is 50."))
    improve(world, check_comments=False)
    assert redone(world, item).shown.text == DRAFT


def test_only_an_admin_or_someone_who_may_decide_can_redo(world):
    item = workflow.escalate(world.reviewer, world.drafted())
    assert [
        world.api(who).post(f"/items/{item.public_id}/redo").status_code for who in (world.colleague, world.admin)
    ] == [403, 200]


def test_half_approved_items_are_spared_and_two_plans_redo_once(world, admin):
    world.pipeline(approvals=2)
    world.decide(world.drafted()), world.drafted()
    improve(world, approvals=2)
    for _, redo in [planned(admin), planned(admin)]:
        bulk_runs.start(redo)
        world.work()
    assert list(RedoRow.objects.order_by("redo", "item").values_list("outcome", flat=True)) == [
        "touched",
        "redone",
        "touched",
        "refused",
    ]


def test_only_its_planner_and_admins_can_start_a_redo(world):
    world.drafted()
    address, redo = planned(world.browser(world.reviewer))
    assert world.browser(world.colleague).post(address, {"do": "start"}).status_code == 404
    assert Redo.objects.get().state == redo.state
    assert [world.browser(each).get(address).status_code for each in (world.reviewer, world.admin)] == [200, 200]


@pytest.mark.parametrize("typed", ["My own words.", f"```json\n{json.dumps(WRITTEN)}\n```"])
def test_text_typed_before_a_redo_brought_fields_is_still_shown(world, typed):
    item, client = world.drafted("One", thread="7"), world.browser(world.reviewer)
    UnsentEdit.objects.create(item=item, user=world.reviewer.user, text=typed, base=1)
    use_fields(world)
    redone(world, item)
    newer = world.drafted("Two", thread="7")
    for page in (newer, item):
        assert typed[:7] in client.get(f"/items/{page.public_id}/").text


def test_insights_says_how_many_redos_it_includes(world, admin):
    item = world.drafted()
    assert "redo" not in admin.get("/insights/").text
    improve(world)
    redone(world, item)
    assert "These figures include 1 redo." in admin.get("/insights/").text
