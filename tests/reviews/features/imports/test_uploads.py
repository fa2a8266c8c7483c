from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from reviews.engine.steps import execution
from reviews.engine.steps.job import Lane
from reviews.engine.steps.runner import Runner
from reviews.features.imports import checking, uploads
from reviews.models import Item, Pipeline, Step
from reviews.models.imports import Import, ImportPart
from reviews.tasks import job_for
from tests.support.steps import claim_next


class Visit:
    def __init__(self, world, content):
        self.client = world.browser(world.submitter)
        file = SimpleUploadedFile("rows.csv", content.encode())
        self.url = self.client.post("/items/import/", {"pipeline": "support", "file": file}).url

    @property
    def text(self):
        return self.client.get(self.url).text

    def press(self, action, **changes):
        upload = Import.objects.get()
        columns = {f"column_{n}": target for n, (_, target) in enumerate(upload.report["columns"])}
        data = {"action": action, "check": upload.check_id, **columns, **changes}
        return self.client.post(self.url, data, follow=True).text


def claim():
    return job_for(claim_next(Lane.BULK))


@pytest.fixture
def started(world, monkeypatch):
    monkeypatch.setattr(checking, "BATCH_ROWS", 2)
    visit = Visit(world, "ticket\n" + "Same\n" * 5)
    visit.press("start")
    return visit


def test_nothing_is_imported_before_the_preview_is_confirmed(world):
    visit = Visit(world, "Body,region\n<b>Hi</b>,North\n")
    assert "No column fills “ticket”" in visit.text
    assert "&lt;b&gt;Hi" in visit.text
    assert "Nothing is imported yet" in visit.press("start", column_0="inputs.ticket")
    assert "The preview has changed" in visit.press("start", check="stale")
    assert not Step.objects.exists()
    visit.press("start")
    Runner(job_for).drain(Lane.BULK)
    assert Item.objects.values_list("inputs", "submitter").get() == ({"ticket": "<b>Hi</b>"}, world.submitter.user_id)
    assert "Imported 1 item" in visit.text
    assert not ImportPart.objects.exists()


def test_bad_rows_must_be_skipped_on_purpose(world):
    visit = Visit(world, "ticket,n\nHi,1\n,2\n")
    assert "Mend the bad rows" in visit.press("start")
    visit.press("start", skip_bad_rows="on")
    Runner(job_for).drain(Lane.BULK)
    assert Item.objects.count() == 1
    assert "Row 3" in visit.text


def test_a_large_file_is_checked_by_a_worker(world, monkeypatch):
    monkeypatch.setattr(uploads, "PIECE_BYTES", 10_000)
    visit = Visit(world, "ticket\n" + f"{'x' * 1000}\n" * 60)
    assert "No worker is running" in visit.text
    world.work()
    assert "Import 60 items" in visit.text


def test_an_import_resumes_after_a_crash_and_a_late_worker_adds_nothing(started):
    execution.run(claim())
    frozen = claim()
    assert "2 of 5 items" in started.text
    Step.objects.filter(kind="import").update(run_at=timezone.now())
    Runner(job_for).drain(Lane.BULK)
    execution.run(frozen)
    assert (Item.objects.count(), Import.objects.get().created, Import.objects.get().stage) == (5, 5, "done")


def test_an_import_can_be_stopped_and_resumed(started):
    execution.run(claim())
    started.press("stop")
    Runner(job_for).drain(Lane.BULK)
    assert Item.objects.count() == 2
    started.press("resume")
    Runner(job_for).drain(Lane.BULK)
    assert Item.objects.count() == 5


def test_an_import_stops_and_says_why_when_its_pipeline_is_archived(started):
    Pipeline.objects.update(archived=True)
    Runner(job_for).drain(Lane.BULK)
    assert "is archived" in started.text
    assert not Item.objects.exists()


def test_an_upload_is_its_makers_until_it_starts_and_then_the_team_may_look(world):
    visit = Visit(world, "ticket\nHi\n")
    others = [world.browser(other) for other in (world.outsider, world.viewer, world.reviewer)]
    assert [other.get(visit.url).status_code for other in others] == [404, 404, 404]
    visit.press("start")
    assert [other.get(visit.url).status_code for other in others] == [404, 200, 200]
    assert [other.post(visit.url, {"action": "stop"}).status_code for other in others] == [404, 403, 403]
    theirs = {"pipeline": "support", "file": SimpleUploadedFile("rows.csv", b"ticket\nHi")}
    assert world.browser(world.outsider).post("/items/import/", theirs).status_code == 422


def test_an_old_upload_is_deleted_unless_it_is_running(started):
    Import.objects.update(updated_at=timezone.now() - timedelta(days=2))
    uploads.discard_old()
    assert Import.objects.update(stage="stopped") == 1
    uploads.discard_old()
    assert not ImportPart.objects.exists()


def test_choices_are_remembered_for_the_next_file_and_across_an_encoding(world):
    visit = Visit(world, "No,Body\n1,Hi\n")
    visit.press("change", column_0="external_id")
    assert "Import 1 item" in visit.press("change", column_1="inputs.ticket", encoding="Windows-1252")
    visit.press("start", encoding="Windows-1252")
    Runner(job_for).drain(Lane.BULK)
    Import.objects.all().delete()

    visit = Visit(world, "No,Body\n1,Hi\n2,Hello\n")
    assert "Chosen earlier: “no” as External id, “body” as Input: Ticket." in visit.text
    visit.press("start")
    Runner(job_for).drain(Lane.BULK)
    assert list(Item.objects.order_by("id").values_list("external_id", "title")) == [("1", "Hi"), ("2", "Hello")]


def test_a_column_with_the_inputs_own_name_wins_over_an_earlier_choice(world):
    Pipeline.objects.update(column_choices={"body": "inputs.ticket"})
    Visit(world, "Body,Ticket\na,b\n").press("start")
    Runner(job_for).drain(Lane.BULK)
    assert Item.objects.get().inputs == {"ticket": "b"}
