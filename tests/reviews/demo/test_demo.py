from reviews.demo.seed import seed
from reviews.engine import workflow
from reviews.engine.workflow import comment_checks
from reviews.models import Event, Item, Revision, Step
from tests.support.world import World


def sample(number):
    return Item.objects.get(external_id=f"SAMPLE-{number}")


def test_sample_items_reach_varied_states_through_the_loop_and_only_once(db):
    seed()
    assert [(item.state, item.reason) for item in map(sample, [101, 103, 105, 106, 201, 301])] == [
        ("in_review", "rewrites_used"),
        ("in_review", "critic_error"),
        ("failed", ""),
        ("approved", "passed"),
        ("in_review", "passed"),
        ("in_review", "unchecked"),
    ]
    assert all(revision.is_sample for revision in Revision.objects.filter(origin="model"))
    events = Event.objects.count()
    seed()
    assert Event.objects.count() == events


def test_the_samples_respond_to_retry_and_to_comments(db, models):
    seed()
    Step.objects.all().delete()
    world = World(models)
    assert world.work(workflow.retry(world.admin, sample(105))).reason == "passed"
    assert world.work(world.decide(sample(101), "reject", "Too stiff")).reason == "passed"
    assert "You asked: Be brief." in world.work(world.decide(sample(103), "reject", "Be brief.")).shown.text


def test_the_sample_model_never_calls_a_comment_followed_that_its_script_does_not_foresee(db, models):
    seed()
    Step.objects.all().delete()
    world = World(models)
    item = world.work(world.decide(sample(101), "reject", "Say which card: the Visa."))
    assert item.shown.standing_critiques[comment_checks.SLUG].outcome == "fail"


def test_with_a_real_model_no_sample_decision_is_made(db, settings, models):
    settings.OPENAI_BASE_URL = models.url
    seed()
    assert not Item.objects.filter(decisions__isnull=False).exists()
    assert sample(101).spec.provider == "default"


def test_the_demo_opens_on_a_scoped_redraft(db, models):
    seed()
    world = World(models)
    page = world.browser(world.admin).get("/review/", follow=True).text
    assert ("Only one passage changed" in page, "Start here." in page) == (True, True)
