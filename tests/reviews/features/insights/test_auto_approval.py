import json
import random
from collections import Counter
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from scipy.stats import binomtest

from agents.transcript import Critique
from reviews.core.errors import Conflict, Forbidden, NotFound
from reviews.core.miss_rate import CLOSER_LOOK, Evidence, relapse, window
from reviews.core.statistics import Rate, anytime_upper_bound
from reviews.engine import workflow
from reviews.engine.workflow import auto_approval, notes
from reviews.engine.workflow.moves import store_critiques
from reviews.features.maintenance.erasure import erase
from reviews.features.notifications import messages
from reviews.models import Decision, Event, Item, Role, WebhookDelivery
from reviews.models.insights import AutoApproval, Candidate
from reviews.models.review import UnsentEdit
from tests.support.model_server import passes

PAGE = "/insights/auto-approval/support/"


@pytest.fixture(autouse=True)
def _seeded(monkeypatch):
    monkeypatch.setattr(auto_approval, "chance", random.Random(1))


def pipeline(world):
    return world.team.pipelines.get(slug="support")


def setting():
    return AutoApproval.objects.get()


def limit(world, tolerance=0.05, sample_rate=0.0, most_waiting=50):
    terms = {"tolerance": tolerance, "sample_rate": sample_rate, "most_waiting": most_waiting}
    auto_approval.configure(world.admin, pipeline(world), **terms)


def earn(world, good=100, **terms):
    """One real approval, and copies of what it left as evidence."""
    world.decide(world.drafted(draft=None if pipeline(world).version.spec.writer else "Hello."))
    candidate = Candidate.objects.last()
    for _ in range(good - 1):
        candidate.pk = candidate.item = None
        candidate.save()
    limit(world, **terms)
    auto_approval.turn_on(world.admin, pipeline(world))


def audit():
    return list(Event.objects.filter(type__startswith="auto_approval").values_list("type", flat=True))


def test_it_is_refused_above_the_tolerance_granted_below_it_and_suspended_after_drift(world):
    """A simulation through the real workflow, with reviewers who refuse a known share of the passed drafts."""
    chance = random.Random(7)

    def next_item(miss_rate):
        item = world.drafted(draft="Hello.")
        if item.state == "approved":
            return "automatic"
        world.decide(item, "decline" if chance.random() < miss_rate else "approve")
        return "reviewed"

    world.apply(pipelines=[{"slug": "support", "critics": ["house-rules"]}])
    limit(world, tolerance=0.2, sample_rate=0.25)
    for _ in range(30):
        assert next_item(0.3) == "reviewed"
        with pytest.raises(Conflict):
            auto_approval.turn_on(world.admin, pipeline(world))

    world.apply(pipelines=[{"slug": "support", "critics": ["house-rules"], "review_guide": "A better writer."}])
    assert {next_item(0.02) for _ in range(40)} == {"reviewed"}
    auto_approval.turn_on(world.admin, pipeline(world))
    steady = [next_item(0.02) for _ in range(40)]
    assert setting().state == "on"
    assert 20 <= steady.count("automatic") == setting().approved < 40

    drifting = [next_item(0.6) for _ in range(40)]
    assert setting().state == "suspended"
    assert drifting.count("automatic") <= 15
    assert {next_item(0) for _ in range(3)} == {"reviewed"}
    with pytest.raises(Conflict):
        auto_approval.turn_on(world.admin, pipeline(world))


@pytest.mark.parametrize(("misses", "total"), [(0, 58), (0, 59), (1, 92), (1, 93), (12, 400), (13, 400)])
def test_it_stays_on_while_the_exact_bound_on_the_newest_decisions_is_below_the_tolerance(misses, total):
    expected = binomtest(misses, total, alternative="less").proportion_ci(0.95).high
    assert (relapse([False] * (total - misses) + [True] * misses, 0.05) == "") == (expected < 0.05)


def test_a_good_past_does_not_hide_a_sudden_change():
    evidence = Evidence(Rate(4, 400), [True] * 4 + [False] * (window(0.05) - 4), 0.05)
    assert evidence.bound < 0.05
    assert "4 of the last 20" in evidence.objection
    assert evidence.still_needed == 17
    assert Evidence(Rate(0, 0), [], 0.05).still_needed == 88


def test_a_lucky_streak_does_not_hide_a_bad_past():
    assert "100 of 2,000" in Evidence(Rate(100, 2000), [False] * window(0.05), 0.05).objection


def test_it_is_off_until_an_admin_turns_it_on(world):
    earn(world)
    auto_approval.turn_off(world.admin, pipeline(world))
    assert world.drafted().state == "in_review"
    with pytest.raises(Forbidden):
        auto_approval.turn_on(world.reviewer, pipeline(world))
    with pytest.raises(NotFound):
        auto_approval.turn_on(world.outsider, pipeline(world))
    assert audit() == ["auto_approval.changed", "auto_approval.turned_on", "auto_approval.turned_off"]


def test_an_automatic_approval_is_marked_and_never_announced_as_ready(world, receiver):
    earn(world)
    world.hook(receiver, events=["item.ready", "item.approved"])
    item = world.drafted()
    assert (item.state, item.reason, item.decisions.get().reviewer) == ("approved", "passed", None)
    body = json.loads(WebhookDelivery.objects.get().body)
    assert (body["type"], body["data"]["automatic"], body["data"]["reviewers"]) == ("item.approved", True, [])
    assert body["data"]["text"] == item.shown.text
    assert not Candidate.objects.filter(item=item).exists()
    assert "Approved automatically" in world.browser(world.viewer).get(f"/items/{item.public_id}/").text
    assert (
        "draft 1 automatically" in world.browser(world.viewer).get(reverse("item_history", args=[item.public_id])).text
    )
    assert world.api(world.viewer).get(f"/items/{item.public_id}").json()["state"] == "approved"


def test_drafts_that_need_a_person_still_get_one(world):
    earn(world)
    assigned = workflow.assign(world.admin, world.submit(), to=world.reviewer)
    assert world.work(assigned).state == "in_review"
    handed_in = world.drafted(draft="Not by the writer.")
    assert (handed_in.state, handed_in.reason) == ("in_review", "passed")
    flag = workflow.flag(world.team, "Block it", action="block", arguments={}, metadata={})
    assert flag.state == "in_review"

    world.models.script("judge", "I cannot say.")
    unjudged = world.drafted()
    assert unjudged.reason == "critic_error"
    world.models.script("judge", passes())
    rechecked = world.work(workflow.recheck(world.reviewer, unjudged))
    assert (rechecked.state, rechecked.reason) == ("in_review", "passed")

    world.models.script("writer", "We guarantee it.")
    assert world.drafted().state == "in_review"
    assert not Decision.objects.filter(reviewer=None).exists()
    assert not Candidate.objects.filter(missed=None).exists()


def test_a_miss_sends_its_redraft_and_the_next_drafts_to_people(world):
    world.pipeline(check_comments=False, critics=["house-rules"])
    earn(world, sample_rate=1.0)
    checked = world.drafted()
    limit(world)
    redraft = world.work(world.decide(checked, "reject", "Shorter."))
    assert (redraft.state, redraft.reason) == ("in_review", "passed")
    world.decide(redraft)
    assert Candidate.objects.get(item=checked).missed
    assert [world.drafted().state for _ in range(CLOSER_LOOK + 1)] == ["in_review"] * CLOSER_LOOK + ["approved"]


def test_an_item_with_a_false_claim_reaches_a_person(world):
    world.pipeline(writer=None, critics=["house-rules", "tone"])
    earn(world)
    item = world.submit(draft="Hello.")
    store_critiques(
        item, item.revisions.get(), [Critique(critic="earlier", outcome="pass", evidence={"false_claims": ["Done."]})]
    )
    assert world.work(item).state == "in_review"


def test_a_new_submitter_does_not_inherit_anothers_record(world):
    world.apply(pipelines=[{"slug": "support", "critics": ["house-rules"]}])
    earn(world)
    newcomer = world.member("newcomer", Role.SUBMITTER)
    assert world.drafted(draft="Hi.").state == "approved"
    for _ in range(auto_approval.KNOWN_AFTER):
        world.decide(world.drafted(draft="Hi.", by=newcomer))
    assert world.drafted(draft="Hi.", by=newcomer).state == "approved"


def test_unreviewed_spot_checks_hold_it(world):
    earn(world, sample_rate=1.0)
    first, _ = world.drafted(), world.drafted()
    limit(world, most_waiting=2)
    assert world.drafted().state == "in_review"
    assert "Held: 2 spot checks are waiting" in world.browser(world.admin).get(PAGE).text
    world.decide(first)
    assert world.drafted().state == "approved"


@pytest.mark.parametrize(
    "changes", [{"critics": []}, {"critics": ["advice"]}, {"approvals": 2}, {"provider": "sample"}], ids=str
)
def test_some_pipelines_can_never_earn_it(world, changes):
    world.apply(critics=[{"slug": "advice", "kind": "rules", "blocking": False, "rules": [{"max_words": 3}]}])
    version = world.pipeline(**changes).version
    Candidate.objects.bulk_create(
        Candidate(version=version, draft=1, missed=False, decided_at=timezone.now()) for _ in range(100)
    )
    with pytest.raises(Conflict, match="This pipeline"):
        auto_approval.turn_on(world.admin, pipeline(world))


def test_a_new_version_suspends_it_even_for_items_under_way(world):
    earn(world)
    under_way = world.submit()
    world.apply(critics=[{"slug": "tone", "kind": "llm", "model": "judge", "prompt": "Is it kind?"}])
    assert world.work(under_way).state == world.drafted().state == "in_review"
    assert (setting().state, audit()[-1]) == ("suspended", "auto_approval.suspended")
    with pytest.raises(Conflict, match="Too few"):
        auto_approval.turn_on(world.admin, pipeline(world))


def test_an_item_of_an_older_version_does_not_ride_on_a_newer_ones_record(world):
    older = world.submit()
    older.steps.update(run_at=timezone.now() + timedelta(hours=1))
    world.pipeline(max_rewrites=1)
    earn(world)
    assert world.work(older, hurry=True).state == "in_review"
    assert setting().state == "on"


def test_another_default_model_suspends_it(world):
    def default_to(model):
        world.apply(providers=[{"slug": "local", "base_url": world.models.url, "model": model}])

    default_to("writer")
    world.pipeline(model="")
    earn(world)
    default_to("another")
    auto_approval.suspend_outdated()
    assert "default model changed" in setting().cause
    assert messages.faults(world.team, world.team.events.all(), None).subject.endswith("“Support replies” is suspended")
    with pytest.raises(Conflict, match="Too few"):
        auto_approval.turn_on(world.admin, pipeline(world))


def test_edits_are_misses_and_undone_decisions_are_nothing(world):
    edited_first, undone = world.drafted(), world.drafted()
    world.decide(workflow.edit(world.reviewer, edited_first, revision=1, text="Mine."))
    world.decide(world.drafted(), text="Mine too.")
    workflow.undo(world.reviewer, world.decide(undone, "decline", undoable=True).pending)
    world.decide(undone)
    erase(edited_first)
    assert auto_approval.evidence_for(pipeline(world).version, 0.05).rate == (2, 3)
    assert Item.objects.count() == 2


def test_the_page_refuses_what_is_not_earned_and_bad_limits(world):
    admin = world.browser(world.admin)
    assert "at least 88 more decisions" in admin.get(PAGE).text
    assert "was not turned on" in admin.post(f"{PAGE}on/", follow=True).text
    for tolerance in ("0", "nan", "51", ""):
        assert admin.post(PAGE, {"tolerance": tolerance, "sample_rate": 10, "most_waiting": 5}).status_code == 422
    assert audit() == []
    assert world.browser(world.reviewer).post(f"{PAGE}on/").status_code == 403
    assert world.browser(world.outsider).get(PAGE).status_code == 404


def test_a_stricter_tolerance_that_is_not_met_suspends_it(world):
    earn(world)
    terms = {"tolerance": "1", "sample_rate": 10, "most_waiting": 5}
    assert "not below the tolerated 1%" in world.browser(world.admin).post(PAGE, terms, follow=True).text
    assert setting().state == "suspended"


def test_another_address_suspends_it_and_the_old_evidence_does_not_count(world):
    earn(world)
    world.apply(providers=[{"slug": "local", "base_url": world.models.url.replace("127.0.0.1", "localhost")}])
    assert world.drafted().state == "in_review"
    assert (setting().state, "address changed" in setting().cause) == ("suspended", True)
    with pytest.raises(Conflict, match="Too few decisions"):
        auto_approval.turn_on(world.admin, pipeline(world))


def test_another_address_in_the_environment_suspends_it(world, settings):
    settings.OPENAI_BASE_URL = world.models.url
    world.pipeline(provider="default")
    earn(world)
    settings.OPENAI_BASE_URL = world.models.url.replace("127.0.0.1", "localhost")
    assert (world.drafted().state, setting().state) == ("in_review", "suspended")


def test_new_names_and_descriptions_leave_it_on_and_keep_the_evidence(world):
    earn(world)
    world.pipeline(name="Replies", description="For the help desk")
    tone = {"slug": "tone", "name": "Manners", "kind": "llm", "model": "judge", "prompt": "Is it courteous?"}
    world.apply(critics=[tone], providers=[{"slug": "local", "name": "Ours", "base_url": world.models.url}])
    assert (pipeline(world).version.number, world.drafted().state) == (3, "approved")
    assert auto_approval.evidence_for(pipeline(world).version, 0.05).rate.total == 100


@pytest.mark.parametrize(
    "page", ["/pipelines/support/", "/critics/tone/", "/settings/providers/local/", "/pipelines/support/history/"]
)
def test_an_editor_warns_that_saving_would_suspend_it(world, admin, page):
    assert "suspends it until" not in admin.get(page).text
    earn(world)
    assert "suspends it until" in admin.get(page).text


@pytest.mark.parametrize("tolerance", [0.05, 0.2])
def test_a_pipeline_at_the_tolerance_gets_through_at_most_one_time_in_twenty_however_often_one_looks(tolerance):
    """The exact chance, summed over every order of misses in 600 decisions."""
    paths, granted = {0: 1.0}, 0.0
    for total in range(1, 601):
        moved = Counter()
        for hits, chance in paths.items():
            moved[hits] += chance * (1 - tolerance)
            moved[hits + 1] += chance * tolerance
        paths = dict(moved)
        while anytime_upper_bound(min(paths), total) < tolerance:
            granted += paths.pop(min(paths))
    assert 0.02 < granted <= 0.05


@pytest.mark.parametrize(
    ("act", "state"),
    [
        (lambda world, item: None, "approved"),
        (lambda world, item: workflow.escalate(world.reviewer, item), "in_review"),
        (lambda world, item: world.decide(item, "reject", "Shorter."), "in_review"),
        (lambda world, item: notes.add(world.reviewer, item, "Ask me first."), "in_review"),
        (lambda world, item: UnsentEdit.objects.create(item=item, user=world.reviewer.user, text="Hi"), "in_review"),
        (lambda world, item: world.browser(world.reviewer).get("/review/"), "in_review"),
    ],
)
def test_what_replaces_an_item_that_people_worked_on_goes_to_a_person(world, act, state):
    act(world, world.drafted("One", thread="7"))
    earn(world, good=150)
    world.submit("Two", thread="7")
    third = world.drafted("Three", thread="7")
    assert third.state == state
    if third.is_open:
        world.decide(third, by=world.admin)
    assert world.drafted("Four", thread="7").state == "approved"
