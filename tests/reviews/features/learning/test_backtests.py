import io
import json
import threading
from decimal import Decimal

import pytest
from django.core import serializers
from django.core.management import CommandError, call_command

from agents.critics import parse_critic
from reviews.core.statistics import Confusion
from reviews.engine.steps import bulk_runs, execution
from reviews.engine.steps.job import Lane
from reviews.engine.studies import batches
from reviews.features.learning import backtests
from reviews.features.learning.forms import SavedCriticForm
from reviews.features.learning.results import Results
from reviews.features.learning.samples import samples_of
from reviews.models import Critique, Event, Item, ModelCall, Revision, Step
from reviews.models.learning import Backtest
from reviews.tasks import job_for
from tests.support.deciding import ASSURING, PLAIN, decided, history
from tests.support.model_server import Status, fails, passes, prompt_of
from tests.support.steps import claim_next

STRICT = {"slug": "strict", "kind": "rules", "rules": [{"forbid": ["rest assured", "refund"]}]}
TONE = {"slug": "tone", "name": "Tone", "kind": "llm", "model": "judge", "prompt": "Is it courteous?"}


def test_the_form_starts_with_a_critic_and_a_pipeline_that_uses_it(world):
    world.pipeline("bare", critics=[]), world.pipeline(critics=["tone"])
    form = SavedCriticForm(world.team)
    assert (form["pipeline"].value(), form["critic"].value()) == ("support", "tone")


def command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command("backtest", *arguments, stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def figures(critic, *more):
    return json.loads(command(critic, "--pipeline", "support", "--json", *more)[0])


def planned(world, critic):
    pipeline = world.team.pipelines.get(slug="support")
    return backtests.plan(pipeline, parse_critic(critic), samples_of(pipeline))


def results(backtest):
    return Results(Backtest.objects.get(pk=backtest.pk))


def dislikes_assurance(body):
    return fails("Stiff") if "assured" in prompt_of(body).partition("<draft>")[2] else passes()


def test_the_command_prints_exactly_the_public_figures_with_no_worker(world):
    history(world)
    decided(world, "Hello. Best regards", "decline")
    world.apply(critics=[STRICT])
    expected = {"samples": 8, "caught": 3, "missed": 1, "false_alarms": 1, "agreed": 3, "errors": 0, "kappa": 0.5}
    assert figures("strict") == expected
    assert figures("strict", "--limit", "1") | {"kappa": 0} == dict.fromkeys(expected, 0) | {"samples": 1, "missed": 1}
    out, err = command("strict", "--pipeline", "support")
    assert "Caught                3  75% of bad drafts" in out
    assert "People mostly see drafts that critics passed" in err


def test_with_no_labels_every_count_is_zero_and_kappa_is_null(world):
    world.drafted()
    assert figures("tone") == dict.fromkeys(("samples", *vars(Confusion())), 0) | {"kappa": None}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nobody", "--pipeline", "support"], "There is no critic “nobody”. Choose from: house-rules, tone."),
        (["tone", "--pipeline", "nowhere"], "There is no pipeline “nowhere”"),
        (["tone", "--pipeline", "support", "--limit", "0"], "--limit: Give a number"),
        (["tone", "--pipeline", "support", "--examples", "absent.csv"], "absent.csv cannot be read"),
    ],
)
def test_a_mistake_is_reported_and_starts_nothing(world, arguments, message):
    with pytest.raises(CommandError, match=message):
        command(*arguments)
    assert not Backtest.objects.exists()


def test_a_backtest_changes_no_item_and_spends_none_of_the_pipelines_budget(world):
    history(world)
    world.models.script("judge", dislikes_assurance)

    def everything():
        rows = [Item, Revision, Critique, Event]
        calls = [ModelCall.objects.exclude(item=None), ModelCall.objects.exclude(pipeline=None)]
        return [serializers.serialize("json", each) for each in [*(model.objects.all() for model in rows), *calls]]

    before = everything()
    assert figures("tone")["kappa"] == 1
    assert everything() == before
    logged = ModelCall.objects.filter(purpose="backtest").values_list("messages", "reply", "input_tokens")
    assert list(logged) == [([], "", 100)] * 7


def test_a_critic_sees_the_comments_a_draft_answered_but_never_those_that_labelled_it(world):
    world.pipeline(check_comments=False)
    world.models.script("writer", "The first attempt.", "A wholly different second try.")
    item = world.work(world.decide(world.drafted(), "reject", "Name the courier."))
    world.decide(item, "decline", "Far too vague.")
    world.models.requests.clear()
    assert figures("tone")["samples"] == 2
    first, second = sorted(world.models.prompts("judge"), key=lambda prompt: "second try" in prompt)
    assert ("courier" in first, "courier" in second, "vague" in first + second) == (False, True, False)


@pytest.mark.parametrize("reply", ["No idea.", Status(400), Status(500)])
def test_an_error_is_counted_apart_and_never_as_a_pass(world, reply):
    decided(world, PLAIN[0])
    decided(world, ASSURING[0], "decline")
    world.models.script("judge", reply)
    backtest = planned(world, TONE)
    bulk_runs.start(backtest)
    for _ in range(batches.ATTEMPTS):
        world.work(hurry=True)
    assert (results(backtest).backtest.state, results(backtest).tested) == ("done", Confusion(errors=2))


def test_a_draft_that_lacks_an_input_of_the_critic_is_an_error(world):
    decided(world, PLAIN[0])
    world.apply(critics=[STRICT | {"rules": [{"require": ["{{ customer }}"]}]}])
    assert figures("strict")["errors"] == 1


def test_a_passing_fault_is_waited_out(world):
    decided(world, PLAIN[0])
    world.models.script("judge", Status(429), passes())
    backtest = planned(world, TONE)
    bulk_runs.start(backtest)
    world.work()
    assert results(backtest).backtest.detail.startswith("Trying again")
    world.work(hurry=True)
    assert results(backtest).tested == Confusion(agreed=1)


def test_a_paused_provider_holds_the_worker_and_stops_the_command(world):
    decided(world, PLAIN[0])
    world.models.script("judge", Status(401))
    with pytest.raises(CommandError, match=r"cannot go on. The provider .* is paused"):
        figures("tone")
    backtest = Backtest.objects.get()
    assert backtest.state == "cancelled"
    bulk_runs.start(backtest)
    world.work()
    assert "is paused" in results(backtest).backtest.detail
    world.models.script("judge", passes())
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "api_key": "sk-mended"}])
    world.work()
    assert results(backtest).tested == Confusion(agreed=1)


def test_an_unsaved_version_stands_beside_what_the_current_one_said_without_paying_for_that_again(world):
    prices = {"judge": {"input": 1, "output": 2}}
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, "prices": prices}])
    history(world)
    world.models.script("judge", dislikes_assurance).requests.clear()
    backtest = planned(world, TONE | {"prompt": "Is it plain?"})
    estimate = results(backtest).estimate
    assert (estimate.least_calls, estimate.most_calls, world.models.requests) == (7, 14, [])
    assert Decimal("0.004") < estimate.least_cost < Decimal("0.006")
    bulk_runs.start(backtest)
    world.work()
    found = results(backtest)
    assert (found.current, found.tested) == (Confusion(missed=3, agreed=4), Confusion(caught=3, agreed=4))
    assert {verdict.text for verdict in found.verdicts("changed")} == set(ASSURING[:3])
    assert found.comparison == "Compared with version 1, it catches 3 more bad drafts, with no new false alarm."
    assert (len(world.models.requests), found.backtest.cost) == (7, Decimal("0.00098"))


def test_the_current_version_is_run_again_when_the_pipelines_model_has_changed(world):
    decided(world, PLAIN[0])
    world.pipeline(model="newer")
    assert results(planned(world, TONE | {"prompt": "Is it plain?"})).estimate.least_calls == 2


def test_drafts_are_checked_side_by_side(world):
    for draft in PLAIN:
        decided(world, draft)
    together = threading.Barrier(batches.AT_ONCE, timeout=20)
    world.models.script("judge", lambda body: (together.wait(), passes())[1])
    assert figures("tone")["agreed"] == 4


def test_cancelling_stops_the_calls_keeps_their_cost_and_can_be_resumed(world):
    history(world)
    backtest = planned(world, TONE)
    bulk_runs.start(backtest)
    bulk_runs.start(backtest)
    execution.run(job_for(claim_next(Lane.BULK, "a worker")))
    overtaken = job_for(claim_next(Lane.BULK, "a worker"))
    overtaken.prepare()
    overtaken.call()
    bulk_runs.cancel(backtest)
    execution.conclude(overtaken)
    found = results(backtest)
    assert (found.backtest.state, found.done, found.backtest.calls, Step.objects.count()) == ("cancelled", 4, 7, 0)
    bulk_runs.start(backtest)
    world.work()
    assert (results(backtest).backtest.state, results(backtest).done) == ("done", 7)


def test_only_a_teams_newest_backtests_are_kept(world, monkeypatch):
    monkeypatch.setattr(backtests, "KEPT", 1)
    for _ in range(4):
        figures("house-rules")
    assert Backtest.objects.count() == 2


def test_the_pages_are_for_the_teams_admins_and_show_text_as_text(world):
    decided(world, "<script>rest assured</script>", "reject", "<b>Stiff</b>")
    world.apply(critics=[STRICT])
    admin, asked = world.browser(world.admin), {"critic": "strict", "pipeline": "support", "size": 50}
    url = admin.post("/insights/backtests/", {f"backtest-{name}": value for name, value in asked.items()}).url
    assert "No worker is running" in admin.get(url).text
    world.work()
    page = admin.get(url, {"show": "nonsense", "page": "x"}).text
    assert all(text in page for text in ("&lt;script&gt;rest assured", "&lt;b&gt;Stiff", "Too few decisions"))
    assert "People mostly see drafts that critics passed" in page
    for address in (url, f"{url}panel/"):
        assert world.browser(world.reviewer).get(address).status_code == 403
        assert world.browser(world.outsider).post(address, {"do": "start"}).status_code == 404


def test_a_backtest_is_started_watched_and_stopped_on_its_page(world, admin):
    decided(world, PLAIN[0])
    url = f"/insights/backtests/{planned(world, TONE).public_id}/"
    assert "Ready to check 1 draft" in admin.get(url).text
    admin.post(url, {"do": "start"})
    assert "0 of 1 draft" in admin.get(url, headers={"HX-Request": "true"}).text
    assert "Resume" in admin.post(url, {"do": "stop"}, follow=True).text
    assert admin.get(url, headers={"HX-Request": "true"})["HX-Refresh"] == "true"


def test_the_list_takes_no_more_queries_for_more_backtests(world, django_assert_max_num_queries):
    decided(world, PLAIN[0])
    for _ in range(8):
        figures("house-rules")
    admin = world.browser(world.admin)
    with django_assert_max_num_queries(13):
        assert admin.get("/insights/backtests/").text.count("Version 1 ·") == 8
