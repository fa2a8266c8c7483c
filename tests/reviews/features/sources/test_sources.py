import json
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
import time_machine
from django.apps import apps
from django.utils import timezone

from reviews.core.errors import Invalid
from reviews.engine.config import file
from reviews.features.sources import mapping, receiving
from reviews.models import Item, SourceRequest
from reviews.web.recipes import recipes
from tests.support.receiver import SECRET
from tests.support.sources import SOURCE, send, ticket
from tests.support.world import DRAFT

OTHER_SECRET = "whsec_" + "b3RoZXIh" * 4


@pytest.fixture(autouse=True)
def _source(world):
    world.apply(sources=[SOURCE])


def outcomes():
    return list(SourceRequest.objects.order_by("pk").values_list("outcome", flat=True))


def replay(admin, what):
    admin.post("/settings/sources/desk/act/", {"replay": what})


def test_each_kind_of_request_gets_its_answer_and_its_line_in_the_log(world, admin):
    first = send(ticket("Where is it?"))
    item = first.json()
    assert (first.status_code, item["inputs"], item["thread"], item["metadata"]) == (
        202,
        {"ticket": "Where is it?"},
        "7",
        {"number": 7},
    )
    again = send(ticket("Where is it?", tags=["new"]))
    assert (again.status_code, again.json()["id"]) == (200, item["id"])
    assert send(ticket("Bye", status="closed")).status_code == 204
    lacking = send({"ticket": {"id": 8, "status": "open", "comments": [{"text": "Hi"}]}})
    error = lacking.json()["error"]
    assert (lacking.status_code, error["field"], "body" in error["message"]) == (422, "inputs.ticket", True)
    assert outcomes() == ["created", "repeat", "skipped", "refused"]
    assert "Replay the 1 refused" in admin.get("/settings/sources/desk/").text
    assert SECRET not in str(file.dump(world.team))
    assert {saved.change for _, saved in world.apply(**file.dump(world.team))} == {"unchanged"}


@pytest.mark.parametrize("auth", ["token", "hmac", "shopify", "standard", "slack"])
def test_a_sender_proves_itself_or_nothing_is_stored(world, auth):
    settings = {"auth": "hmac", "auth_header": "X-Shopify-Hmac-Sha256"} if auth == "shopify" else {"auth": auth}
    world.apply(sources=[SOURCE | settings])
    wrong = [send(ticket("Hi"), auth, secret=OTHER_SECRET), send(ticket("Hi"), "hmac" if auth == "token" else "token")]
    wrong += [send(ticket("Hi"), auth, age=600)] if auth in ("standard", "slack") else []
    assert ({each.status_code for each in wrong}, outcomes()) == ({401}, [])
    assert send(ticket("Hi"), auth).status_code == 202


def test_two_teams_cannot_have_the_same_slug_and_secret(world):
    with pytest.raises(Invalid, match="Another team"):
        file.apply(world.outsider.team, {"pipelines": [{"slug": "support"}], "sources": [SOURCE | {"draft": "Hi"}]})


def test_a_key_or_a_secret_says_whose_source_is_meant(world):
    other = world.outsider.team
    file.apply(
        other, {"pipelines": [{"slug": "support"}], "sources": [SOURCE | {"secret": OTHER_SECRET, "draft": "Hi"}]}
    )
    send(ticket("One"), secret=OTHER_SECRET)
    assert world.api(world.viewer).post("/sources/desk", ticket("Two")).status_code == 403
    world.api(world.submitter).post("/sources/desk", ticket("Three"))
    assert list(Item.objects.order_by("pk").values_list("team", "title")) == [
        (other.pk, "One"),
        (world.team.pk, "Three"),
    ]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b" " * (mapping.MOST_BYTES + 1), 413),
        (b"[" * 500_000, 422),
        (b"[" * 40 + b"]" * 40, 422),
        (b"a=1", 400),
        (b"\xff\xfe\xfd", 400),
        (b"", 400),
    ],
    ids=["large", "very deep", "deep", "form", "bytes", "empty"],
)
def test_what_is_no_payload_is_refused_and_not_stored(body, status):
    assert (send(body).status_code, outcomes()) == (status, [])


def test_a_payload_is_never_read_as_a_template_and_may_be_a_list(world):
    world.apply(
        sources=[SOURCE | {"when": "", "thread": "", "metadata": {}, "inputs": {"ticket": "{{ payload.last }}"}}]
    )
    assert send(["x", "{{ 1 | plus: 1 }}\0"]).json()["inputs"]["ticket"].startswith("{{ 1 | plus: 1 }}")


def test_a_late_retry_does_not_bring_an_old_message_back_but_saying_it_again_does():
    first = send(ticket("Yes")).json()["id"]
    send(ticket("Yes", "No"))
    assert send(ticket("Yes")).json()["id"] == first
    assert send(ticket("Yes", "No", "Yes")).status_code == 202
    assert list(Item.objects.order_by("pk").values_list("state", flat=True)) == ["cancelled", "cancelled", "drafting"]


@pytest.mark.parametrize(
    "inputs", [SOURCE["inputs"], {"ticket": "{{ ticket.comments }}"}], ids=["last message", "conversation"]
)
def test_redrafts_own_reply_starts_nothing_but_an_answer_that_quotes_it_does(world, receiver, inputs):
    world.apply(sources=[SOURCE | {"inputs": inputs}])
    world.hook(receiver, body={"body": "{{ text }}\n\n-- The shop"})
    send(ticket("Hi"))
    world.work(world.decide(world.work(Item.objects.get())))
    for echo in (DRAFT, f"<p>{DRAFT}</p>\r\n<p>-- The&nbsp;shop</p>"):
        assert send(ticket("Hi", echo)).status_code == 204
    assert send(ticket("Hi", DRAFT, f"{DRAFT} Really?")).status_code == 202


def test_a_refused_request_is_replayed_after_mending_unless_a_later_one_has_overtaken_it(world, admin):
    world.apply(sources=[SOURCE | {"inputs": {"ticket": "{{ ticket.mesage }}"}}])
    for payload in (ticket("One"), ticket("One", "Two"), ticket("Old", id=8)):
        send(payload)
    world.apply(sources=[SOURCE])
    send(ticket("Old", "New", id=8))
    for _ in range(2):
        replay(admin, "refused")
    assert outcomes() == ["created", "created", "outdated", "created"]
    assert sorted(Item.objects.exclude(state="cancelled").values_list("title", flat=True)) == ["New", "Two"]


def test_erasure_and_retention_reach_stored_payloads(world, command, settings):
    for payload in (
        ticket("Zebediah"),
        ticket("Zebediah"),
        ticket("Zebediah", status="closed"),
        ticket(name="Zebediah"),
    ):
        send(payload)
    send(ticket("Another", id=8, status="closed"))
    command("erase", Item.objects.get().public_id)
    assert "Zebediah" not in str([list(model._base_manager.values_list()) for model in apps.get_models()])
    assert outcomes() == ["erased", "erased", "skipped"]
    settings.REDRAFT_RETENTION_DAYS = 1
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        receiving.forget_old_requests()
    assert outcomes() == []


REPLY = 'Hi <!channel> & "you"'
POSTED = {
    "zendesk": ("PUT", "/api/v2/tickets/4812", {"ticket": {"comment": {"body": REPLY, "public": True}}}),
    "github": ("POST", "/repos/example/lamps/issues/12/comments", {"body": REPLY}),
    "slack": (
        "POST",
        "/api/chat.postMessage",
        {"channel": "C0001", "thread_ts": "1767225600.000100", "text": 'Hi &lt;!channel&gt; &amp; "you"'},
    ),
    "n8n": ("POST", "/webhook/redraft", {"execution": "1042", "text": REPLY, "fields": None}),
}


@pytest.mark.parametrize("name", recipes())
def test_a_recipe_goes_from_its_sample_to_a_stand_in(world, receiver, name):
    recipe, receiver.body = recipes()[name], b'{"ok": true}'
    world.apply(sources=[{"slug": "desk", "pipeline": "support", "secret": SECRET, **recipe.source}])
    url = recipe.webhook["url"].replace(
        f"https://{urlsplit(recipe.webhook['url']).netloc}", receiver.url.removesuffix("/hook")
    )
    world.hook(receiver, **recipe.webhook | {"url": url})
    assert send(recipe.sample, recipe.source["auth"]).status_code == 202
    world.work(world.decide(world.work(Item.objects.get()), text=REPLY))
    assert [(each.method, each.path, json.loads(each.body)) for each in receiver.requests] == [POSTED[name]]


GITHUB = recipes()["github"].sample


@pytest.mark.parametrize(
    ("name", "payload", "status"),
    [
        ("github", {key: value for key, value in GITHUB.items() if key != "comment"} | {"action": "opened"}, 202),
        ("github", {"zen": "A ping", "sender": GITHUB["sender"]}, 204),
        ("github", GITHUB | {"action": "edited"}, 204),
        ("github", GITHUB | {"sender": {"type": "Bot"}}, 204),
        ("github", GITHUB | {"comment": {"body": "Ours", "author_association": "MEMBER"}}, 204),
        ("github", GITHUB | {"issue": GITHUB["issue"] | {"pull_request": {"url": "x"}}}, 204),
        ("zendesk", {"event": {"comment": {"is_public": True, "author": {"is_staff": True}}}}, 204),
        ("slack", {"event": {"type": "app_mention", "bot_id": "B1"}}, 204),
        ("slack", {"type": "url_verification", "challenge": "abc"}, 200),
    ],
)
def test_a_recipe_takes_only_what_people_outside_write(world, name, payload, status):
    source = recipes()[name].source
    world.apply(sources=[{"slug": "desk", "pipeline": "support", "secret": SECRET, **source}])
    assert send(payload, source["auth"]).status_code == status


def test_the_same_words_after_the_reply_are_a_new_message(world):
    world.apply(sources=[SOURCE])
    send(ticket("Yes"))
    world.work()
    reply = world.work(world.decide(Item.objects.get())).shown.text
    assert [send(ticket("Yes", *more, seen=1)).status_code for more in ([], [reply], [reply, "Yes"])] == [200, 204, 202]


def test_an_answer_to_a_question_is_no_echo_of_it(world):
    world.apply(sources=[SOURCE])
    world.models.script("writer", "The blue one?")
    send(ticket("I want a lamp"))
    world.work()
    world.work(world.decide(Item.objects.get()))
    assert send(ticket("The blue one!")).status_code == 202


def test_a_retry_of_an_erased_message_brings_nothing_back(world, command):
    world.apply(sources=[SOURCE])
    first, second = (send(ticket(text)).json()["id"] for text in ("I am Zebediah", "Hello again"))
    command("erase", first)
    assert send(ticket("I am Zebediah")).status_code == 204
    assert list(Item.objects.values_list("public_id", "state")) == [(second, "drafting")]
    assert "Zebediah" not in str(list(SourceRequest.objects.values()))


def test_an_item_warns_of_a_later_message_that_was_refused(world, admin):
    world.apply(sources=[SOURCE])
    address = f"/items/{send(ticket('Ship it')).json()['id']}/"
    world.work()
    assert "could not be taken in" not in admin.get(address).text
    assert send(ticket("Ship it", "")).status_code == 422
    assert "could not be taken in" in admin.get(address).text
