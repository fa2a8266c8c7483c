import re

import pytest

from reviews.models import Item, Pipeline
from tests.support.together import together

URL = "/items/new/?pipeline=support"
TICKET = {"inputs.ticket": "Where is my lamp?"}


@pytest.fixture
def client(world):
    return world.browser(world.submitter)


def once(client):
    return {"_once": re.findall(r'name="_once" value="(\w+)"', client.get(URL).text)[-1]}


def test_the_form_asks_for_the_pipelines_inputs(world, client):
    order = {
        "name": "order",
        "label": "Order <no>",
        "help": "From <the> receipt",
        "required": False,
        "multiline": False,
    }
    world.pipeline(task="{{ ticket }} {{ order }} {{ draft }}", inputs=[order])
    page = client.get("/items/new/")
    fields = [(field.label, field.widget_type, field.field.required) for field in page.context["form"].input_fields()]
    assert fields == [
        ("Order <no> (optional)", "text", False),
        ("Ticket", "textarea", True),
        ("Draft", "textarea", True),
    ]
    assert "<no>" not in page.text
    assert "<the>" not in page.text
    client.post(URL, TICKET | {"inputs.draft": "An input, not a draft"})
    item = world.work(Item.objects.get())
    assert (item.state, item.shown.origin) == ("in_review", "model")


def test_text_is_stored_as_typed_with_plain_line_breaks(world, client):
    fields = {"inputs.ticket": "  你好\r\nthere\r\n", "draft": "\r\nMine\r\n", "external_id": " T-1 ", "priority": "3"}
    response = client.post(URL, fields)
    item = Item.objects.get()
    assert item.public_id in response.url
    assert (item.inputs, item.external_id, item.priority) == ({"ticket": "  你好\nthere\n"}, "T-1", 3)
    assert (item.revisions.get().text, item.submitter) == ("\nMine\n", world.submitter.user)


def test_a_pipeline_without_a_writer_needs_a_draft(world, client):
    world.apply(pipelines=[{"slug": "posts", "critics": ["house-rules"]}])
    for draft in ("", " \r\n"):
        assert list(client.post("/items/new/?pipeline=posts", {"draft": draft}).context["form"].errors) == ["draft"]
    assert client.post("/items/new/?pipeline=posts", {"draft": "A post"}).status_code == 302


def test_a_choice_and_a_yes_or_no_are_picked_from_lists(world, client):
    status = {"name": "status", "type": "choice", "choices": ["open", "solved"]}
    world.pipeline(fields=[status, {"name": "urgent", "type": "boolean"}])
    assert [field.widget_type for field in client.get(URL).context["form"].draft_fields()] == ["select", "select"]
    client.post(URL, TICKET | {"fields.status": "solved", "fields.urgent": "No"})
    assert Item.objects.get().revisions.get().fields == {"status": "solved", "urgent": False}


@pytest.mark.parametrize(
    "mistake", [{"inputs.ticket": " "}, {"inputs.ticket": "a\0"}, {"priority": "1001"}, {"external_id": "taken"}]
)
def test_a_mistake_is_shown_at_its_field_and_keeps_the_typed_text(world, client, mistake):
    world.submit("Something else", external_id="taken")
    page = client.post(URL, TICKET | {"draft": "An hour's <work>"} | mistake)
    assert (page.status_code, list(page.context["form"].errors), Item.objects.count()) == (422, list(mistake), 1)
    assert "An hour&#x27;s &lt;work&gt;" in page.text


def test_text_survives_a_pipeline_that_changed_while_it_was_typed(world, client):
    world.pipeline(task="{{ question }}")
    page = client.post(URL, TICKET | {"inputs.question": "Why?"})
    assert "inputs changed" in page.text
    assert "Where is my lamp?" in page.text
    Pipeline.objects.update(archived=True)
    page = client.post(URL, {"inputs.question": "Why not?"})
    assert "is archived" in page.text
    assert "Why not?" in page.text
    assert not Item.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_double_click_makes_one_item(world, client):
    fields, twin = TICKET | once(client), world.browser(world.submitter)
    first, second = together(lambda: client.post(URL, fields)["location"], lambda: twin.post(URL, fields)["location"])
    assert (first, Item.objects.count()) == (second, 1)


def test_a_new_form_or_changed_text_makes_a_new_item(client):
    mark = once(client)
    for fields in (TICKET | mark, TICKET | once(client), {"inputs.ticket": "Changed after Back"} | mark):
        assert client.post(f"{URL}&another", fields).url == URL
    assert Item.objects.count() == 3


def test_a_known_external_id_leads_to_its_item(world, client):
    item = world.submit(external_id="T-1")
    assert item.public_id in client.post(URL, TICKET | {"external_id": "T-1"}).url
    assert "submitted before" in client.get("/items/").text


def test_several_pipelines_are_offered_and_archived_ones_are_not(world, client):
    blog = world.pipeline("blog")
    Pipeline.objects.filter(pk=world.pipeline("old").pk).update(archived=True)
    assert set(client.get("/items/new/").context["pipelines"]) == {blog, Pipeline.objects.get(slug="support")}
    assert "no pipeline yet" in world.browser(world.outsider).get("/items/new/").text


def test_viewers_and_outsiders_submit_nothing(world):
    assert world.browser(world.viewer).post(URL, TICKET).status_code == 403
    assert world.browser(world.outsider).post(URL, TICKET).status_code == 404
    assert not Item.objects.exists()
