import io
import json

import pytest
from django.core.management import CommandError, call_command

from reviews.models import Event, Item, ModelCall, Step
from tests.support.model_server import Status

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def compare(world, tmp_path):
    def run(*arguments, rows="ticket\nWhere is my lamp?\nIt flickers.\n"):
        (file := tmp_path / "rows.csv").write_text(rows)
        out, run.errors = io.StringIO(), io.StringIO()
        slugs = [each for each in arguments if not each.startswith("-")]
        flags = [each for each in arguments if each.startswith("-")]
        # The tests' database is in memory, where two threads cannot write at once.
        call_command("compare", *slugs, str(file), "--concurrency=1", *flags, stdout=out, stderr=run.errors)
        return out.getvalue()

    return run


def test_it_totals_each_pipeline_and_stores_nothing_but_the_calls(world, compare, receiver):
    world.hook(receiver, events=["item.ready", "item.failed"])
    world.models.script("boaster", "We guarantee it.")
    world.pipeline("boastful", model="boaster", critics=["house-rules"], max_rewrites=1)
    events = Event.objects.count()

    totals = json.loads(compare("support", "boastful", "--json"))

    figures = ("pass_rate", "drafts", "calls", "reasons")
    assert [totals["support"][name] for name in figures] == [1, 2, 4, {"passed": 2}]
    assert [totals["boastful"][name] for name in figures] == [0, 4, 4, {"rewrites_used": 2}]
    logged = ModelCall.objects.filter(purpose="compare", pipeline__slug="support")
    assert (ModelCall.objects.count(), len(logged)) == (8, 4)
    assert totals["support"]["input_tokens"] == sum(call.input_tokens for call in logged) > 0
    assert (Item.objects.count(), Step.objects.count(), Event.objects.count()) == (0, 0, events)


def test_the_table_has_a_column_for_each_pipeline_and_no_pass_rate_without_critics(world, compare):
    world.pipeline("bare", critics=[])
    lines = [" ".join(line.split()) for line in compare("support", "bare", "--limit=1").splitlines()]
    assert lines[:3] == ["support bare", "Passed 1 of 1 no critics", "Pass rate 100% -"]
    assert "Calls a row 2.0 1.0" in lines


def test_a_failing_writer_or_critic_is_an_error_and_no_pass(world, compare):
    world.models.script("broken", Status(400, {"error": {"message": "Too long."}})).script("judge", "Hmm.")
    world.pipeline("broken", model="broken")
    totals = json.loads(compare("support", "broken", "--json"))
    assert [(total["passed"], total["errors"]) for total in totals.values()] == [(0, 2), (0, 2)]
    assert "broken, row 2: failed." in compare.errors.getvalue()


def test_it_waits_within_a_providers_limits(world, compare):
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "requests_per_minute": 150}])
    world.pipeline(critics=["house-rules"])
    assert json.loads(compare("support", "--json"))["support"]["passed"] == 2


def test_a_remote_agents_spending_is_logged(world, compare):
    world.models.script("/write", Status(200, {"text": "Hello.", "usage": {"input_tokens": 7, "cost": 0.5}}))
    world.pipeline(writer={"kind": "remote", "url": f"{world.models.origin}/write"}, critics=["house-rules"])
    assert json.loads(compare("support", "--json"))["support"]["cost"] == 1
    assert [call.input_tokens for call in ModelCall.objects.all()] == [7, 7]


def test_a_refused_key_stops_it_with_the_cause_and_the_call_is_logged(world, compare):
    world.models.script("writer", Status(401, {"error": {"message": "Bad key."}}))
    with pytest.raises(CommandError, match=r"The comparison stopped\. The provider .* is paused"):
        compare("support")
    assert ModelCall.objects.exclude(error="").exists()


@pytest.mark.parametrize(
    ("arguments", "rows", "message"),
    [
        (["support", "nowhere"], "ticket\nHello\n", "no pipeline “nowhere”"),
        (["support"], "ticket,order\nHello,1\n,2\n", "support, row 3: .*ticket.* is empty"),
        (["support"], "ticket\n", "no rows"),
        (["support", "--limit=0"], "ticket\nHello\n", "--limit takes 1 to"),
    ],
)
def test_a_mistake_is_reported_before_any_call(world, compare, arguments, rows, message):
    with pytest.raises(CommandError, match=message):
        compare(*arguments, rows=rows)
    assert not world.models.requests
