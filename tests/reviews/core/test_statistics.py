import math
import random

import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from reviews.core.statistics import Confusion, Rate, lower_bound, upper_bound, wilson

RATES = [(0, 1), (1, 1), (0, 59), (3, 10), (9, 10), (10, 10), (7, 400), (1, 100_000), (48_000, 100_000)]


@pytest.mark.filterwarnings("ignore")
def test_counts_and_kappa_equal_scikit_learns():
    rng, undefined = random.Random(1), 0
    for size in [1, 1, 2, 2, 3, 5, 40, 1000] * 8:
        good = [rng.random() < 0.7 for _ in range(size)]
        passed = [each if rng.random() < 0.7 else rng.random() < 0.5 for each in good]
        ours = Confusion.of(zip(good, ["pass" if each else "fail" for each in passed], strict=True))
        theirs = confusion_matrix(good, passed, labels=[False, True]).tolist()
        assert [[ours.caught, ours.missed], [ours.false_alarms, ours.agreed]] == theirs
        kappa = cohen_kappa_score(good, passed)
        undefined += math.isnan(kappa)
        assert ours.kappa == (None if math.isnan(kappa) else pytest.approx(kappa, abs=1e-12))
    assert undefined


@pytest.mark.parametrize(("hits", "total"), RATES)
@pytest.mark.parametrize("confidence", [0.95, 0.99])
def test_intervals_and_bounds_equal_scipys(hits, total, confidence):
    def theirs(alternative, method):
        return binomtest(hits, total, alternative=alternative).proportion_ci(confidence, method)

    assert wilson(hits, total, confidence) == pytest.approx(tuple(theirs("two-sided", "wilson")), abs=1e-12)
    assert upper_bound(hits, total, confidence) == pytest.approx(theirs("less", "exact").high, abs=1e-9)
    assert lower_bound(hits, total, confidence) == pytest.approx(theirs("greater", "exact").low, abs=1e-9)


def test_an_error_is_counted_apart_from_every_verdict():
    counts = Confusion.of([(True, "error"), (False, "error"), (False, "fail"), (True, "pass")])
    assert counts == Confusion(caught=1, agreed=1, errors=2)
    assert (counts.samples, counts.kappa, counts.catch_rate) == (4, 1, (1, 1))


def test_no_data_gives_no_figure():
    assert (Confusion().kappa, Rate(0, 0).value, Rate(0, 0).interval, upper_bound(0, 0)) == (None, None, None, 1)
    with pytest.raises(ValueError, match="not a rate"):
        upper_bound(2, 1)
