import random
import statistics
from collections import Counter
from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from scipy import stats

from agents.transcript import Critique
from reviews.demo.history import add_history
from reviews.engine import workflow
from reviews.engine.workflow.moves import store_critiques
from reviews.features.insights import counting, tallies
from reviews.features.insights.advice import advise
from reviews.features.insights.false_claims import false_claim_rate
from reviews.features.insights.figures import Figures
from reviews.features.insights.histories import ItemHistory
from reviews.features.insights.report import Report
from reviews.features.maintenance.erasure import erase
from reviews.models import Item, Role, Step, WebhookDelivery
from reviews.models.insights import DayTally
from tests.support.model_server import fails, passes
from tests.support.world import DRAFT


def total(world, **scope):
    assert tallies.catch_up(world.team, seconds=60)
    return Report(world.team, **scope).total


def firsts(figures):
    return {label: rate.hits for label, rate in figures.first.items() if rate.hits}


def test_each_item_counts_once_by_what_people_first_did(world):
    world.pipeline(check_comments=False)
    world.decide(world.drafted())
    world.decide(world.drafted(), text="Better.")
    world.decide(workflow.edit(world.reviewer, world.drafted(), revision=1, text="Mine."))
    world.decide(world.drafted(), "decline")
    pending = world.decide(world.drafted(), "decline", undoable=True)
    redraft = world.work(world.decide(world.drafted(), "reject", "Shorter."))
    expected = {"approved": 1, "edited": 2, "declined": 1, "rejected": 1}
    assert firsts(total(world)) == expected

    workflow.undo(world.reviewer, pending.pending)
    world.decide(redraft)
    figures = total(world)
    assert (firsts(figures), figures.items, figures.approved) == (expected, 6, 4)
    assert figures.tokens is figures.cost is figures.waiting.median is None
    tone = figures.critics[1]
    assert (tone.slug, tone.passed, tone.against_people.missed, tone.against_people.agreed) == ("tone", 7, 4, 2)


def test_rounds_count_what_each_rewrite_fixed_broke_and_used(world):
    world.models.script("writer", "A curt first try.", "We guarantee a second, wholly different go.", DRAFT)
    world.models.script("judge", fails("It is curt."), passes())
    item = world.drafted()
    rounds = total(world).rounds
    assert [(each.name, each.fixed, each.broke) for each in rounds] == [
        ("First draft", 0, 0),
        ("Rewrite 1", 0, 1),
        ("Rewrite 2", 1, 0),
    ]
    assert sum(each.tokens for each in rounds) == item.usage.tokens > 0
    assert {each.dollars for each in rounds} == {None}


def test_waiting_runs_from_ready_to_decided(world):
    with time_machine.travel(timezone.now(), tick=False) as clock:
        item = world.drafted()
        clock.shift(timedelta(minutes=40))
        world.decide(item, review_seconds=12)
        figures = total(world)
    assert (figures.waiting.seconds, figures.reviewing.seconds) == (2400, 12)


def test_the_median_and_the_cost_agree_with_direct_computation():
    chance, counts = random.Random(1), Counter()
    times = [chance.lognormvariate(4, 1) for _ in range(2000)]
    costs = [chance.randint(1, 9) / 100 for _ in times]
    for seconds, cost in zip(times, costs, strict=True):
        item = SimpleNamespace(state="approved", known_cost=cost, unpriced_calls=0, input_tokens=0, output_tokens=0)
        item.metadata__sample = None
        decision = SimpleNamespace(created_at=timezone.now(), review_seconds=seconds, stage="")
        counts.update(counting.count(ItemHistory(item, decisions=[decision])))
    figures = Figures([counts])
    ranks = stats.quantile_test(times).confidence_interval()
    assert figures.reviewing.median == pytest.approx((statistics.median(times), ranks.low, ranks.high), rel=0.05)
    assert figures.reviewing.mean == pytest.approx(statistics.mean(times), rel=1e-4)
    interval = stats.norm.interval(0.95, statistics.mean(costs), stats.sem(costs))
    assert figures.cost == pytest.approx((statistics.mean(costs), *interval))


@pytest.mark.parametrize(
    ("counts", "said"),
    [
        ({"critic|tone|pass": 200, "critic|tone|missed": 30}, "passes nearly everything"),
        ({"critic|tone|pass": 200, "critic|tone|missed": 30, "critic|tone|fail": 60}, None),
        ({"critic|tone|pass": 200, "critic|tone|missed": 6}, None),
        ({"critic|gone|pass": 200, "critic|gone|missed": 30}, None),
        ({"critic|tone|fail": 20, "critic|tone|false_alarms": 17, "critic|tone|caught": 3}, "false alarms"),
        ({"critic|tone|fail": 20, "critic|tone|false_alarms": 12, "critic|tone|caught": 8}, None),
        ({"round|2|drafts": 40, "round|2|fixed": 1}, "Rewrite 2 is not worth"),
        ({"round|2|drafts": 100, "round|2|fixed": 25, "round|2|broke": 60}, "Rewrite 2 is not worth"),
        ({"round|2|drafts": 8}, None),
        ({"round|2|drafts": 40, "round|2|fixed": 20}, None),
    ],
)
def test_a_warning_needs_clear_evidence(world, counts, said):
    advice = list(advise(world.team.pipelines.get(), Figures([counts]), {"tone": "Tone"}))
    assert [said in each.headline for each in advice] == ([True] if said else [])


def test_false_claims_are_held_against_their_submitter(world):
    world.apply(pipelines=[{"slug": "agents", "critics": ["house-rules"]}])

    def report(by, untrue):
        item = world.submit(pipeline="agents", by=by, draft="Done.")
        evidence = {"reported": True, "false_claims": ["The tests pass."] * untrue}
        store_critiques(item, item.revisions.get(), [Critique(critic="house-rules", outcome="pass", evidence=evidence)])
        return world.work(item)

    agent = world.member("agent", Role.SUBMITTER)
    rates = [false_claim_rate(report(agent, untrue), 1) for untrue in (1, 0, 1, 0, 0)]
    assert rates == [None] * 4 + [0.4]
    assert false_claim_rate(report(world.submitter, 0), 1) is None
    assert Report(world.team).false_claims == [("agent@example.com", (2, 5)), ("submitter@example.com", (0, 1))]

    world.apply(critics=[{"slug": "verify", "kind": "code", "types": "off", "unreachable": "off"}])
    world.apply(pipelines=[{"slug": "code", "critics": ["verify"]}])
    checked = world.drafted(pipeline="code", by=agent, draft="x = 1")
    assert checked.shown.critiques.get().evidence["false_claim_rate"] == 0.4


def test_a_turn_taken_twice_counts_once(world):
    world.drafted()
    assert total(world).items == 1
    assert not tallies._take_turn(world.team, 0, 10**6)
    assert total(world).items == 1


def test_an_erased_item_leaves_its_numbers_and_no_text(world):
    item = world.decide(world.drafted("A secret ticket"), "decline", "A secret comment")
    total(world)
    erase(item)
    assert firsts(total(world)) == {"declined": 1}
    assert "secret" not in str(list(DayTally.objects.values()))


def test_the_page_is_never_stale_and_never_guesses(world):
    viewer = world.browser(world.viewer)
    assert "Nothing to show yet" in viewer.get("/insights/").text
    world.decide(world.drafted())
    page = viewer.get("/insights/").text
    assert "1 of 1 so far" in page
    assert "100%" not in page.replace('="100%"', "")
    assert "Nothing to show yet" in world.browser(world.outsider).get("/insights/").text


@pytest.mark.parametrize(
    "query", ["pipeline=other", "pipeline=support&version=9", "version=1", "period=0", "period=%00"]
)
def test_a_scope_that_does_not_exist_is_refused(world, query):
    response = world.browser(world.viewer).get(f"/insights/?{query}")
    assert (response.status_code, "Choose another" in response.text) == (422, True)


def test_the_demo_history_fills_every_chart_quietly_and_only_once(world, receiver):
    world.hook(receiver, events=["item.ready", "item.approved", "item.false_claim"])
    add_history(world.team)
    size = Item.objects.count()
    add_history(world.team)
    assert Item.objects.filter(closed_at__lt=timezone.now(), shown__isnull=False).count() == size == total(world).items
    assert (Step.objects.count(), WebhookDelivery.objects.count(), world.models.requests) == (0, 0, [])

    admin = world.browser(world.admin)
    with CaptureQueriesContext(connection) as queries:
        page = admin.get("/insights/").text
    assert len(queries) <= 23
    assert page.count('class="chart"') == 4
    for words in ("Sample data.", "Rewrite 2 is not worth its cost", "passes nearly everything", "Sample agent B"):
        assert words in page
    for item in (
        Item.objects.first(),
        Item.objects.filter(rejections=1).first(),
        Item.objects.exclude(submitter=None)[0],
    ):
        assert admin.get(f"/items/{item.public_id}/").status_code == 200

    orders = world.team.pipelines.get(slug="history-orders")
    versions = [total(world, pipeline=orders, version=number) for number in (1, 2)]
    assert [each.items for each in versions] == [orders.items.filter(version__number=n).count() for n in (1, 2)]
    assert versions[0].first["approved"].value < versions[1].first["approved"].value
    since = timezone.localdate() - timedelta(days=30)
    assert total(world, days=30).items == Item.objects.filter(created_at__date__gt=since).count()
    spent = sum(item.known_cost for item in orders.items.all()) / orders.items.filter(state="approved").count()
    assert total(world, pipeline=orders).cost.value == pytest.approx(float(spent))


def test_equal_waits_have_their_own_length_as_the_median(world):
    for _ in range(12):
        item = world.drafted(draft=DRAFT)
        with time_machine.travel(timezone.now() + timedelta(minutes=5.2)):
            world.decide(item)
    median = total(world).waiting.median
    assert round(median.value / 60, 1) == 5.2
    assert 300 < median.low <= 312 <= median.high < 320


def test_a_wide_band_of_the_first_release_gives_no_false_precision():
    assert Figures([{"waiting|12": 40, "waiting|ms": 40 * 312_000}]).waiting.median == (312, 300, 600)


def test_a_redraft_that_nobody_has_judged_is_no_failure(world):
    world.pipeline(check_comments=False)
    redraft = world.work(world.decide(world.drafted(), "reject", "Shorter."))
    assert total(world).rounds[-1].fix_rate == (0, 0)
    world.decide(redraft)
    assert total(world).rounds[-1].fix_rate == (1, 1)
