import hashlib
import re
from datetime import timedelta

import pytest
import time_machine
from django.apps import apps
from django.test import Client
from django.utils import timezone

from reflection_site.logs import JsonFormatter
from reviews.core.errors import Conflict, Forbidden, Invalid
from reviews.engine import workflow
from reviews.engine.workflow import guests, notes, stuck
from reviews.engine.workflow.review_queue import Queue
from reviews.features.people import memberships
from reviews.features.signoff import codes
from tests.support.fields import WRITTEN, write_next
from tests.support.stages import CLIENT, GUEST, SUPPORT, code_in, fresh, invite, staged

APPROVE = {"revision": 1, "action": "approve"}
CHANGE = {"revision": 1, "action": "reject"}


@pytest.fixture
def item(world):
    return world.decide(staged(world, SUPPORT, CLIENT))


@pytest.fixture
def guest():
    return Client(enforce_csrf_checks=True)


@pytest.fixture
def email(settings, mailoutbox):
    settings.EMAIL_URL = "smtp://127.0.0.1"
    return mailoutbox


def is_queued(world):
    return Queue(world.reviewer).waiting().exists()


def test_a_guest_sees_the_draft_alone_and_opening_it_changes_nothing(world, item, guest, django_assert_max_num_queries):
    notes.add(world.reviewer, item, "Difficult client")
    path = invite(world, item)
    with django_assert_max_num_queries(20) as queries:
        page = guest.get(path)
    assert all(query["sql"].startswith("SELECT") for query in queries)
    assert "Wait for the van" in page.text
    assert not re.search(f"Zebediah|Difficult|House rules|{item.public_id}", page.text)
    assert (page["Referrer-Policy"], "no-store" in page["Cache-Control"], page.cookies) == ("no-referrer", True, {})


def test_only_the_guest_approves_and_the_record_says_so(world, item, guest, receiver):
    world.hook(receiver)
    with pytest.raises(Forbidden, match="a guest approves"):
        world.decide(item, by=world.admin)
    assert is_queued(world)
    path = invite(world, item)
    assert (is_queued(world), stuck.find(world.team)) == (False, [])
    assert "You have approved" in guest.post(path, APPROVE, follow=True).text
    world.work()
    data = receiver.payloads[0]["data"]
    assert (data["stages"][1], data["automatic"]) == ({"name": "Client", "reviewers": [GUEST]}, False)
    record = world.api(world.viewer).get(f"/items/{item.public_id}/record").json()
    assert (
        record["sha256"]
        == world.browser(world.viewer).get(f"/items/{item.public_id}/record/?format=json").json()["sha256"]
    )
    assert (record["text"], record["sha256"]) == (data["text"], hashlib.sha256(data["text"].encode()).hexdigest())
    assert [(each["stage"], each["email"], each["invited_by"]) for each in record["approvals"]] == [
        ("Support", "reviewer@example.com", None),
        ("Client", GUEST, "reviewer@example.com"),
    ]
    assert [each["state"] for each in record["deliveries"]] == ["delivered"]


def test_the_record_never_shows_a_check_of_another_draft_as_passed(world):
    item = world.drafted()
    assert world.api(world.viewer).get(f"/items/{item.public_id}/record").status_code == 409
    world.decide(item, text="My own.")
    checks = world.api(world.viewer).get(f"/items/{item.public_id}/record").json()["checks"]
    assert [(each["critic"], each["outcome"]) for each in checks] == [("house-rules", "pass"), ("tone", "not_run")]


def test_the_token_is_in_no_table_and_no_log(world, item, guest, email, caplog, monkeypatch):
    form = {"do": "invite", "revision": 1, "say_guest": GUEST, "_once": "1"}
    page = world.browser(world.reviewer).post(f"/items/{item.public_id}/act/", form)
    token = re.search(r"/guest/([\w-]+)/", page.text)[1]
    assert token in email[0].body
    monkeypatch.setattr(guests, "why_closed", lambda link, item: {}[token])
    Client(raise_request_exception=False).get(f"/guest/{token}/")
    assert caplog.records
    assert token not in "".join(map(JsonFormatter().format, caplog.records))
    assert token not in str([list(model._base_manager.values_list()) for model in apps.get_models()])


@pytest.mark.parametrize("end", ["expired", "withdrawn", "replaced", "its sender left"])
def test_a_link_that_has_ended_shows_and_decides_nothing(world, item, guest, end):
    path = invite(world, item, days=1)
    if end == "withdrawn":
        guests.withdraw(world.admin, item, item.guest_links.get().public_id)
    elif end == "replaced":
        invite(world, item)
    elif end == "its sender left":
        memberships.set_active(world.admin, world.reviewer, False)
    with time_machine.travel(timezone.now() + timedelta(days=end == "expired", seconds=1)):
        pages = [guest.get(path), guest.post(path, APPROVE)]
        guests.return_expired()
    assert [(page.status_code, "van" in page.text) for page in pages] == [(410, False)] * 2
    assert (fresh(item).state, fresh(item).with_guest) == ("in_review", end == "replaced")


def test_comments_go_to_a_reviewer_and_the_next_round_shows_the_changes(world, item, guest):
    path = invite(world, item)
    assert "say what should change" in guest.post(path, CHANGE).text
    assert "comments are sent" in guest.post(path, CHANGE | {"on_subject": "Warmer."}, follow=True).text
    assert (world.work(item).shown.number, is_queued(world), guest.post(path, APPROVE).status_code) == (1, True, 409)

    act = f"/items/{item.public_id}/act/"
    page = world.browser(world.reviewer).post(act, {"do": f"pass_on:{item.notes.get().public_id}"}, follow=True)
    assert page.context["screen"].unsent.passage_comments[0]["text"] == "Warmer."
    write_next(world, WRITTEN | {"subject": "Your lovely lamp"})
    item = world.work(world.decide(item, "reject", "Warmer."))
    assert "lovely" not in guest.get(path).text
    world.decide(item)
    assert "<ins>lovely" in guest.get(path).text
    stale = guest.post(path, APPROVE | {"comment": "Fine by me"})
    assert (stale.status_code, "has changed" in stale.text, "Fine by me" in stale.text) == (409, True, True)
    guest.post(path, APPROVE | {"revision": 2})
    assert fresh(item).state == "approved"


def test_a_stage_can_send_comments_straight_to_the_writer(world, guest):
    item = staged(world, CLIENT | {"comments_to_writer": True}, refund=49)
    write_next(world, {"subject": "New", "refund": 9000})
    guest.post(invite(world, item), CHANGE | {"on_subject": "Warmer."})
    assert world.work(item).shown.fields == WRITTEN | {"subject": "New"}
    assert GUEST in world.browser(world.reviewer).get(f"/items/{item.public_id}/history/").text


def test_two_guests_must_both_approve_and_one_objection_holds_the_other(world, guest):
    item = staged(world, CLIENT | {"approvals": 2})
    one, other = invite(world, item), invite(world, item, "boss@example.org")
    guest.post(one, CHANGE | {"comment": "No."})
    assert guest.post(other, APPROVE).status_code == 409
    one = invite(world, item)
    assert [guest.post(one, APPROVE).status_code for _ in range(2)] == [302, 409]
    guest.post(other, APPROVE)
    assert fresh(item).state == "approved"


def test_a_link_is_refused_where_it_could_pass_over_someone(world, item):
    with pytest.raises(Invalid, match="already approved"):
        invite(world, item, "Reviewer@example.com")
    with pytest.raises(Invalid, match="email address"):
        invite(world, item, "a@example.org\nBcc: b@example.org")
    workflow.restore(world.reviewer, item, revision=1, number=1)
    with pytest.raises(Conflict, match="not in a stage"):
        invite(world, item)


def test_with_email_a_code_proves_who_decides(world, item, guest, email):
    path = invite(world, item)
    assert "Lovely" in guest.post(path, APPROVE | {"comment": "Lovely"}).text
    guest.post(path, APPROVE)
    (sent,) = email
    assert (sent.to, guest.post(path, APPROVE | {"code": "x"}).status_code, fresh(item).state) == (
        [GUEST],
        422,
        "in_review",
    )
    with time_machine.travel(timezone.now() + codes.LASTS):
        assert guest.post(path, APPROVE | {"code": code_in(sent)}).status_code == 422
    guest.post(path, APPROVE | {"code": f" {code_in(sent)} "})
    assert (fresh(item).state, item.decisions.last().confirmed_by_code) == ("approved", True)


def test_guessing_uses_a_link_up(world, item, guest, email):
    path = invite(world, item)
    for code in ("", *map(str, range(codes.MOST_WRONG))):
        guest.post(path, APPROVE | {"code": code})
    assert "too many codes" in guest.post(path, APPROVE | {"code": code_in(email[0])}).text
    assert fresh(item).state == "in_review"


def test_erasure_takes_notes_and_links_with_it(world, item, guest, command):
    path = invite(world, item, message="Zebediah")
    guest.post(path, CHANGE | {"comment": "Zebediah"})
    command("erase", item.public_id)
    assert guest.get(path).status_code == 404
    assert not re.search(
        f"Zebediah|{GUEST}", str([list(each._base_manager.values_list()) for each in apps.get_models()])
    )


def test_a_member_who_approved_as_a_guest_cannot_approve_the_next_stage(world, guest):
    item = staged(world, CLIENT, {"name": "Legal"})
    guest.post(invite(world, item, "reviewer@example.com"), APPROVE)
    with pytest.raises(Conflict, match="already approved"):
        world.decide(item)


def test_an_objection_outlasts_its_link(world, item, guest):
    one, other = invite(world, item), invite(world, item, "boss@example.org")
    guest.post(one, CHANGE | {"comment": "No."})
    guests.withdraw(world.admin, item, item.guest_links.first().public_id)
    assert guest.post(other, APPROVE).status_code == 409
    with pytest.raises(Conflict, match="has asked for changes"):
        invite(world, item, "third@example.org")


def test_an_item_with_a_guest_reaches_whoever_it_is_assigned_to(world, item):
    invite(world, item)
    workflow.assign(world.admin, item, to=world.reviewer)
    assert is_queued(world)


def test_an_objection_holds_until_the_text_changes(world, guest):
    world.pipeline(stages=[SUPPORT, CLIENT])
    item = world.decide(world.drafted(draft="Our words."))
    one, other = invite(world, item), invite(world, item, "boss@example.org")
    guest.post(one, CHANGE | {"comment": "No."})
    item = world.decide(world.work(workflow.redo(world.admin, item)))
    assert (item.shown.number, guest.post(other, APPROVE | {"revision": 2}).status_code) == (2, 409)
    item = world.decide(world.work(workflow.edit(world.reviewer, item, revision=2, text="Other words.")))
    guest.post(other, APPROVE | {"revision": item.shown.number})
    assert (fresh(item).state, fresh(item).shown.text) == ("approved", "Other words.")


def test_a_guest_is_shown_a_change_without_the_whole_text_again(world, guest):
    text = " ".join(f"Sentence {number} stays." for number in range(300))
    world.pipeline(stages=[CLIENT])
    item = world.drafted(draft=f"{text} Goodbye.")
    link = invite(world, item)
    world.work(workflow.edit(world.reviewer, item, revision=1, text=f"{text} Farewell."))
    page = guest.get(link).text
    assert ("<ins>Farewell" in page, page.count("Sentence 0 stays.")) == (True, 1)
    assert re.search(r"\[…\] +(Sentence|\d+|stays\.) ", page)
