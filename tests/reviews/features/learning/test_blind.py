import pytest

from reviews.features.learning import blind
from reviews.features.learning.samples import samples_of
from reviews.models import Decision
from reviews.models.learning import BlindReview
from tests.support.deciding import PLAIN, decided

URL = "/insights/blind-review/"


@pytest.fixture
def pipeline(world):
    """Three approved items, each with a first draft that a critic failed and no person saw."""
    for number in range(3):
        world.models.script("writer", f"We guarantee delivery {number}.", f"Parcel {number} is on its way to you now.")
        world.decide(world.drafted(), by=world.colleague)
    return world.team.pipelines.get()


def test_a_sample_mixes_failed_and_passed_drafts_hides_their_checks_and_labels_the_unseen_ones(world, pipeline):
    browser = world.browser(world.reviewer)
    for _ in range(2):
        browser.post(URL, {"pipeline": "support"})
    assert sorted(BlindReview.objects.values_list("revision__number", flat=True)) == [1, 1, 1, 2, 2, 2]
    for review in BlindReview.objects.all():
        page = browser.get(URL).text
        assert review.revision.text in page
        assert not any(clue in page for clue in ("House rules", "not allowed", "Fails", review.revision.item.public_id))
        for answer in ("good" if "0" in review.revision.text else "bad", "skipped"):
            browser.post(URL, {"review": review.pk, "answer": answer})
    assert blind.disagreement(pipeline) == ((1, 3), (2, 3), [("House rules", (1, 3))])
    labels = sorted((sample.basis, sample.good) for sample in samples_of(pipeline))
    assert labels == [("approved", True)] * 3 + [("blind", False)] * 2 + [("blind", True)]
    assert Decision.objects.count() == 3
    assert "judged already" in browser.post(URL, {"pipeline": "support"}, follow=True).text


def test_a_failed_draft_is_not_given_away_by_its_own_rewrite(world, pipeline):
    others = {decided(world, draft).pk for draft in PLAIN[:3]}
    blind.draw(world.reviewer, pipeline)
    passed = BlindReview.objects.exclude(revision__text__contains="guarantee")
    assert set(passed.values_list("revision__item", flat=True)) == others


def test_only_the_pipelines_reviewers_draw_and_only_a_samples_owner_answers(world, pipeline):
    assert world.browser(world.submitter).get(URL).status_code == 403
    world.pipeline(reviewers=[world.reviewer.user.email])
    assert "not one of this" in world.browser(world.colleague).post(URL, {"pipeline": "support"}, follow=True).text
    world.browser(world.reviewer).post(URL, {"pipeline": "support"})
    for member in (world.colleague, world.outsider):
        world.browser(member).post(URL, {"review": BlindReview.objects.first().pk, "answer": "good"})
    assert blind.waiting(world.reviewer).count() == 6
    world.browser(world.reviewer).post(URL, {"stop": ""})
    assert not BlindReview.objects.exists()
