import unicodedata
from datetime import UTC, datetime

import pytest
from django.http import HttpResponse
from django.urls import include, path

from reviews.core.errors import Invalid
from reviews.engine import workflow
from reviews.models import Item, Pipeline
from reviews.web.item_filter import ItemFilter

urlpatterns = [
    path("", include("reflection_site.urls")),
    path("out/", HttpResponse, name="item_export"),
]


@pytest.fixture
def client(world):
    return world.browser(world.reviewer)


def titles(client, **parameters):
    return [row.title for row in client.get("/items/", parameters).context["rows"]]


def many(world, count):
    submissions = [workflow.Submission(inputs={"ticket": str(number)}) for number in range(count)]
    workflow.submit_all(world.submitter, Pipeline.objects.get(), submissions)


def test_each_filter_narrows_the_list_and_they_combine(world, client):
    world.pipeline("blog", critics=[])
    world.decide(world.drafted("approved"))
    workflow.assign(world.admin, world.drafted("mine"), to=world.reviewer)
    workflow.assign(world.admin, world.drafted("theirs", pipeline="blog"), to=world.colleague)
    workflow.escalate(world.reviewer, world.drafted("raised"))
    world.submit("new")
    for parameters, expected in [
        ({}, "new raised theirs mine approved"),
        ({"order": "oldest", "state": "open"}, "mine theirs raised new"),
        ({"state": "working"}, "new"),
        ({"state": "approved"}, "approved"),
        ({"pipeline": "blog"}, "theirs"),
        ({"reason": "unchecked"}, "theirs"),
        ({"assignee": "me"}, "mine"),
        ({"assignee": world.colleague.public_id}, "theirs"),
        ({"assignee": "none", "state": "in_review", "pipeline": "support"}, "raised"),
        ({"mark": "escalated"}, "raised"),
        ({"mark": "overdue"}, ""),
    ]:
        assert titles(client, **parameters) == expected.split(), parameters


def test_days_are_whole_and_in_the_servers_time_zone(world, client, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    for title, moment in {"before": (1, 14, 59), "first": (1, 15, 0), "last": (2, 14, 59), "after": (2, 15, 0)}.items():
        Item.objects.filter(pk=world.submit(title).pk).update(created_at=datetime(2026, 3, *moment, tzinfo=UTC))
    assert titles(client, since="2026-03-02", until="2026-03-02") == ["last", "first"]


def test_a_long_input_hides_no_short_one_and_an_id_finds_the_items_that_quote_it(world, client):
    item = world.drafted(inputs={"ticket": "word " * 1000, "customer_name": "Zebulon"})
    follow_up = world.submit(f"About {item.public_id}")
    assert titles(client, q="zebulon") == [item.title]
    assert titles(client, q=item.public_id) == [follow_up.title, item.title]


def test_search_follows_the_draft_under_review(world, client):
    item = world.drafted()
    assert titles(client, q="ships") == [item.title]
    workflow.edit(world.reviewer, item, revision=1, text="It is on its way.")
    assert (titles(client, q="ships"), titles(client, q="lamp way")) == ([], [item.title])


@pytest.mark.parametrize("place", ["inputs", "external_id", "draft"])
def test_search_works_in_any_script_and_case(world, client, place):
    cases = [
        ("ÉCOLE fermée", "école"),
        ("Привет, МИР", "мир ПРИВЕТ"),
        ("ΟΔΟΣ", "οδος"),
        ("我的台灯在哪里", "台灯"),
        (unicodedata.normalize("NFD", "Müller"), "MÜLLER"),
        ("100% sure", "0%"),
        ("a_b c\\d", "a_b c\\d"),
        ("[ñ]^-\\.*", "[Ñ]^-\\.*"),
        ("blue desk lamp", '"DESK lamp"'),
    ]
    items = []
    for text in [*(text for text, _ in cases), "100 axb cd lamp desk ecole ñ"]:
        fields = {"inputs": {"ticket": "-"}, place: {"ticket": text} if place == "inputs" else text}
        items.append(world.submit(**fields))
    world.work()
    for item, (_, query) in zip(items, cases, strict=False):
        assert list(ItemFilter(world.viewer, {"q": query}).items()) == [item], query
    assert titles(client, q=items[0].public_id) == [items[0].title]


@pytest.mark.parametrize(
    "parameters",
    [
        {"state": "done"},
        {"pipeline": "gone"},
        {"assignee": "\0"},
        {"q": "a\0"},
        {"q": "word " * 11},
        {"since": "yesterday"},
        {"until": "9999-12-31"},
        {"since": "2026-02-02", "until": "2026-02-01"},
    ],
)
def test_a_bad_filter_is_refused_and_never_widened(world, client, parameters):
    world.submit()
    page = client.get("/items/", parameters)
    assert page.status_code == 422
    assert "cannot be used" in page.text
    assert "Where is my lamp" not in page.text
    with pytest.raises(Invalid) as refusal:
        ItemFilter(world.reviewer, parameters).items()
    assert refusal.value.field in parameters


def test_another_team_sees_nothing(world):
    item, client = world.submit(), world.browser(world.outsider)
    assert titles(client) == titles(client, q=item.public_id) == []
    for parameters in ({"pipeline": "support"}, {"after": item.public_id}, {"after": "\0"}):
        assert client.get("/items/", parameters).status_code == 422


@pytest.mark.parametrize("order", ["", "oldest"])
def test_pages_hold_each_item_once_while_items_arrive(world, client, order):
    many(world, 120)
    pages = [client.get("/items/", {"order": order}).context["page"]]
    world.submit("late")
    while pages[-1].after:
        pages.append(client.get("/items/", {"order": order, "after": pages[-1].after}).context["page"])
    numbers = [str(number) for number in range(120)]
    assert [row.title for page in pages for row in page.rows] == ([*numbers, "late"] if order else numbers[::-1])
    assert client.get("/items/", {"order": order, "before": pages[2].before}).context["page"] == pages[1]
    assert not pages[0].before


@pytest.mark.parametrize("count", [1, 50])
def test_the_list_takes_eight_queries_for_one_row_or_a_full_page(world, client, django_assert_num_queries, count):
    many(world, count)
    Item.objects.update(assignee=world.colleague.user, escalated=True)
    with django_assert_num_queries(8):
        page = client.get("/items/")
    assert page.text.count('name="selected"') == page.text.count('"tag warn">Escalated<') == count


def test_the_number_of_queries_does_not_grow_with_the_rows(world, client, django_assert_num_queries):
    many(world, 60)
    for item in [world.submit(draft="Mine") for _ in range(3)]:
        workflow.assign(world.admin, item, to=world.colleague)
    for url, queries in {"/items/": 8, "/items/?q=1&assignee=none": 8, "/items/counts/": 6}.items():
        with django_assert_num_queries(queries):
            client.get(url)


def test_counts_follow_the_filter_and_say_when_the_rows_are_out_of_date(world, client):
    item = world.drafted("lamp")
    world.submit("desk", draft="Mine")
    parameters = {"q": "ships", "state": "in_review"}
    parameters["seen"] = client.get("/items/", parameters).context["fingerprint"]
    assert "has changed" not in client.get("/items/counts/", parameters).text
    world.decide(item)
    answer = client.get("/items/counts/", parameters)
    assert {tab["name"]: n for tab in answer.context["tabs"] if (n := tab["count"].number)} == {"": 1, "approved": 1}
    assert "has changed" in answer.text


def test_a_row_never_shows_a_failed_check_as_a_pass_and_text_stays_text(world, client):
    world.models.script("writer", "We guarantee it")
    world.drafted('<img src=x> "hi"', external_id="<b>")
    page = client.get("/items/")
    assert page.context["rows"][0].note_tone == "fail"
    assert "<img src=x>" not in page.text
    assert "Support replies · &lt;b&gt;" in page.text


def test_a_routers_flag_is_listed(world, client):
    workflow.flag(world.team, "port scan", action="block", arguments={}, metadata={})
    assert titles(client, q="SCAN", reason="flagged") == ["block: port scan"]


@pytest.mark.urls(__name__)
def test_the_export_link_and_the_shared_address_carry_the_filter(world, client):
    world.submit("台灯")
    page = client.get("/items/", {"q": "台灯", "state": "open", "reason": ""}, headers={"hx-request": "true"})
    assert page["HX-Replace-Url"] == "/items/?q=%E5%8F%B0%E7%81%AF&state=open"
    assert '/?q=%E5%8F%B0%E7%81%AF&amp;state=open"><svg' in page.text


def test_a_viewer_gets_no_controls(world):
    world.drafted()
    text = world.browser(world.viewer).get("/items/").text
    assert not [word for word in ("checkbox", "New item", 'value="approve"') if word in text]


def test_a_long_history_is_counted_in_part_and_still_listed_whole(world, monkeypatch):
    monkeypatch.setattr("reviews.web.item_filter.COUNTED", 2)
    world.decide(world.drafted("The oldest"))
    world.drafted(), world.drafted(), world.decide(world.drafted()), world.drafted()
    page = world.browser(world.viewer).get("/items/", {"state": "approved"}).text
    assert 'id="count-approved">1+<' in page
    assert 'id="count-in_review">3<' in page
    assert "The oldest" in world.browser(world.viewer).get("/items/", {"q": "oldest"}).text


def test_search_reads_metadata_and_either_style_of_quote(world, client):
    curly = world.submit("I’d like a lamp", metadata={"order": {"sku": "LMP-2041"}})
    straight = world.submit("I'd like a desk")
    assert titles(client, q="lmp-2041") == [curly.title]
    assert titles(client, q="sku") == []
    assert titles(client, q="I'd") == titles(client, q="I’d") == [straight.title, curly.title]


def test_the_list_can_show_what_one_person_submitted(world, client):
    mine, theirs = world.submit("Mine", by=world.reviewer), world.submit("Theirs")
    assert titles(world.browser(world.reviewer), submitter="me") == [mine.title]
    assert titles(client, submitter=world.submitter.public_id) == [theirs.title]


def test_a_title_made_from_an_object_is_its_values(world):
    assert world.submit({"name": "Sam", "order": {"id": 7, "note": None}}).title == "Sam · 7"
    assert world.submit({"name": ""}).title == "Support replies"
