"""A marker goes through every feature that copies an item's text. After erasure it is nowhere in the database."""

import json
import zlib
from datetime import timedelta
from pathlib import Path

import pytest
import time_machine
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from agents.critics import parse_critic
from agents.passages import Region
from agents.transcript import Content
from reviews.engine.steps import bulk_runs, execution
from reviews.engine.steps.job import Lane
from reviews.engine.workflow import rewrites
from reviews.features.editors import trials, try_form
from reviews.features.imports import checking, uploads
from reviews.features.learning import backtests, searching
from reviews.features.learning.samples import samples_of
from reviews.features.notifications import digests
from reviews.features.routers import correcting, pruning, trying
from reviews.features.routers.actions import sum_up_repeats
from reviews.models import Item, Step
from reviews.models.imports import ImportPart
from reviews.models.notifications import Channel, Notification, Topic
from reviews.models.routers import RoutedEvent
from reviews.tasks import job_for
from tests.support.model_server import Status, fails, passes
from tests.support.routing import Logs, line, picks
from tests.support.steps import claim_next

MARKER = "Zebediah"


def tables_holding(text=MARKER):
    tables = {model.__name__: str(list(model._base_manager.values_list())) for model in apps.get_models()}
    tables["ImportPart"] = str([zlib.decompress(part.data) for part in ImportPart.objects.all()])
    return {name for name, rows in tables.items() if text.lower() in rows.lower()}


def files_holding():
    """Of SQLite's files. PostgreSQL keeps deleted rows until it reuses their space."""
    database = Path(connection.settings_dict["NAME"])
    files = database.parent.glob(f"{database.name}*") if connection.vendor == "sqlite" else []
    return [file.name for file in files if MARKER.lower().encode() in file.read_bytes().lower()]


def store_notifications():
    """They are not sent, since each chat message takes a process."""
    with time_machine.travel(timezone.now() + timedelta(minutes=40)):
        digests.send_due()
    Step.objects.filter(kind="notify").delete()


@pytest.fixture
def listeners(world, receiver):
    """A chat channel, and an endpoint that repeats the marker in its answers."""
    channel = Channel(team=world.team, name="#support", service="JSON", topics=Topic.values)
    channel.url = receiver.url.replace("http", "json")
    channel.save()
    world.hook(receiver, events=["item.approved", "item.rejected", "item.failed", "router.alert"])
    receiver.body = f"Got {MARKER}".encode()


def through_the_review_screen(world, item):
    browser = world.browser(world.colleague)
    typed = {"revision": item.shown.number, "comment": f"Who is {MARKER}?"}
    browser.post(f"/items/{item.public_id}/autosave/", typed)
    rewrites.ask(world.colleague, item, Content(text=f"Hi {MARKER}"), Region(0, 2), MARKER)
    browser.get(f"/items/{item.public_id}/", follow=True)
    world.browser(world.admin).get("/items/", {"q": MARKER})


def through_learning(world, item):
    pipeline = world.team.pipelines.get()
    critic = parse_critic({"slug": "strict", "kind": "llm", "model": "strict", "prompt": "Is it right?"})
    world.models.script("strict", lambda body: fails(f"{MARKER} is rude") if MARKER in str(body) else passes())
    trials.try_critic(world.admin, critic, try_form._subject_of(item))
    bulk_runs.start(backtests.plan(pipeline, critic, samples_of(pipeline, 100)))
    searching.start(pipeline, ask_model=True)
    world.work()


@pytest.mark.django_db(transaction=True)
def test_a_marker_put_through_every_feature_is_nowhere_after_erasure(world, listeners, command, tmp_path):
    other = world.drafted()
    world.models.script("writer", f"Dear {MARKER}").script("judge", passes(f"Greet {MARKER} warmly"))
    body = {"pipeline": "support", "inputs": {"ticket": f"I am {MARKER}"}, "external_id": MARKER}
    body["metadata"] = {"name": MARKER}
    api = world.api(world.reviewer)
    item_id = api.post("/items", body, headers={"Idempotency-Key": "1"}).json()["id"]
    api.post("/items/batch", {"items": [body]}, headers={"Idempotency-Key": "2"})
    item = world.work(Item.objects.get(public_id=item_id))
    store_notifications()
    through_the_review_screen(world, item)
    item = world.work(world.decide(item, "reject", f"Call him {MARKER}."))
    through_the_review_screen(world, item)
    item = world.work(world.decide(item, text=f"Hi {MARKER}"))
    through_learning(world, item)
    (tmp_path / "rows.jsonl").write_text(json.dumps(body["inputs"]))
    command("compare", "support", str(tmp_path / "rows.jsonl"))
    world.pipeline(name="Renamed")

    holders = "Item Revision Critique Comment ModelCall Event WebhookDelivery DeliveryAttempt StoredAnswer SearchText"
    assert tables_holding() >= {*holders.split(), "Mention", "Rewrite", "Trial", "Verdict"}
    assert files_holding() or connection.vendor != "sqlite"
    command("erase", item_id)
    assert (tables_holding(), files_holding()) == (set(), [])
    assert tables_holding(item_id) == {"Event"}
    assert world.work(other).shown.critiques.count() == 2
    assert Notification.objects.get().full_lines() == ["Where is my lamp? (Support replies)", "(erased)"]
    assert api.post("/items", body, headers={"Idempotency-Key": "1"}).status_code == 409


def test_fields_and_an_imported_row_leave_with_their_item(world, listeners, command, submit):
    world.pipeline(fields=[{"name": "subject"}, {"name": "reply"}])
    world.models.script("writer", json.dumps({"subject": f"For {MARKER}", "reply": "Soon."}))
    submit(f"ticket,Remark\nHello,{MARKER} is rude\n")
    item = world.work(Item.objects.get())
    typed = {"revision": 1, "field_name": ["subject", "reply"], "field_text": ["Hi", MARKER]}
    world.browser(world.colleague).post(f"/items/{item.public_id}/autosave/", typed)
    assert tables_holding() >= {"Revision", "SheetRow", "UnsentEdit"}
    command("erase", item.public_id)
    assert tables_holding() == set()


def test_a_failed_items_cause_leaves_its_notification(world, listeners, command):
    too_long = {"message": f"Too long after {MARKER}", "code": "context_length_exceeded"}
    world.models.script("writer", Status(400, {"error": too_long}))
    item = world.drafted(f"I am {MARKER}")
    store_notifications()
    assert "Mention" in tables_holding()
    command("erase", item.public_id)
    assert tables_holding() == set()


def test_an_import_that_was_stopped_keeps_no_copy_of_an_erased_row(world, command, monkeypatch):
    monkeypatch.setattr(checking, "BATCH_ROWS", 1)
    file = SimpleUploadedFile("rows.csv", f"ticket\nI am {MARKER}\nSecond\n".encode())
    upload = uploads.receive(world.submitter, world.team.pipelines.get(), file)
    upload.refresh_from_db()
    uploads.start(upload, skip_bad_rows=False)
    execution.run(job_for(claim_next(Lane.BULK)))
    uploads.stop(upload)
    command("erase", Item.objects.get().public_id)
    assert tables_holding() == set()
    uploads.resume(world.submitter, upload)
    world.work()
    assert Item.objects.get().title == "Second"


ALERT, FLAG = {"action": "notify"}, {"action": "flag"}
WINDOW = {"count": 2, "minutes": 5}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("pruned", [False, True])
@pytest.mark.parametrize(
    "route", [ALERT | {"window": WINDOW | FLAG}, FLAG | {"window": WINDOW | ALERT}], ids=["burst", "event"]
)
def test_a_routed_items_text_leaves_its_events_answers_and_alerts(world, listeners, command, route, pruned):
    logs = Logs(world)
    logs.configure(routes=[{"name": "attack", "description": "An intrusion", "arguments": ["address"], **route}])
    world.models.script("fast", picks("attack", address=MARKER))
    text = line(403, address=MARKER)
    trying.try_lines(world.team, logs.router.version.spec, text)
    logs.send(text, text, key=MARKER, work=False)
    world.work()
    (item,) = logs.items
    assert tables_holding() >= {"Event", "WebhookDelivery", "Notification", "Reaction", "RoutedEvent", "Question"}
    if pruned:
        world.decide(item, "decline")
        with time_machine.travel(timezone.now() + timedelta(days=31)):
            sum_up_repeats(), pruning.prune(), pruning.prune_leftovers()
        assert not RoutedEvent.objects.exists()

    command("erase", item.public_id)
    assert (tables_holding(), files_holding()) == (set(), [])
    alerts = world.api(world.viewer).get("/events", {"type": "router.alert"}).json()["results"]
    assert {alert["data"]["text"] for alert in alerts} == {"(erased)"}


def test_an_item_made_by_a_withdrawn_correction_takes_its_events_text_along(world, listeners, command):
    logs = Logs(world)
    logs.send(line(500, address=MARKER))
    (event,) = logs.events
    correcting.correct(world.reviewer, event, "attack", arguments={"address": MARKER}, act=True)
    correcting.correct(world.reviewer, event, "outage")
    command("erase", logs.items[0].public_id)
    assert tables_holding() == set()


def test_other_items_from_the_same_events_are_kept_and_named(world, command):
    logs = Logs(world)
    logs.configure(routes=[{"name": "probe", "pattern": "env", **FLAG, "window": WINDOW | FLAG}])
    logs.send(line(path="/.env"), line(path="/env"))
    first, second, burst = logs.items
    assert command("erase", first.public_id).out.split()[-1] == burst.public_id
    assert logs.items == [second, burst]
    assert [event.text for event in logs.events] == ["(erased)", line(path="/env")]
