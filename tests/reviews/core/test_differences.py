import random

import pytest
from scipy import stats

from reviews.core import differences


@pytest.mark.parametrize("size", [10, 11, 37, 1000])
def test_paired_means_equal_scipys(size):
    chance = random.Random(size)
    old, new = ([chance.gauss(mean, 2) for _ in range(size)] for mean in (5, 6))
    assert differences.paired_means(old, new).interval == pytest.approx(stats.ttest_rel(new, old).confidence_interval())


def test_paired_rates_equal_a_direct_computation():
    old, new = [False] * 12 + [True] * 3 + [True] * 23, [True] * 12 + [False] * 3 + [True] * 23
    margin = stats.norm.ppf(0.975) * ((13 / 40 + 4 / 40 - (9 / 40) ** 2) / 40) ** 0.5
    found = differences.paired_rates(old, new)
    assert (*found[:2], *found.interval) == pytest.approx((26 / 38, 35 / 38, 9 / 40 - margin, 9 / 40 + margin))


def test_a_running_interval_is_a_fixed_one_widened_by_robbinss_factor():
    chance = random.Random(1)
    old, new = ([chance.gauss(mean, 2) for _ in range(100)] for mean in (5, 6))
    welch = stats.ttest_ind(new, old, equal_var=False)
    gap = sum(new) / 100 - sum(old) / 100
    margin = 3.0352 * gap / welch.statistic
    assert differences.running_means(old, new).interval == pytest.approx((gap - margin, gap + margin), rel=1e-3)


def test_too_few_give_no_interval():
    assert differences.paired_rates([False] * 9, [True] * 9) == (0, 1, None)
    assert differences.running_rates([False] * 500, [True] * 19) == (0, 1, None)
    assert differences.paired_means([], []) == differences.running_preference([]) == (None, None, None)


@pytest.mark.parametrize(("size", "rate"), [(10, 0.5), (30, 0.5), (30, 0.9), (100, 0.97)])
def test_equal_candidates_differ_in_at_most_one_experiment_of_twenty(size, rate):
    chance = random.Random(0)
    runs = ([[chance.random() < rate for _ in range(size)] for _ in "ab"] for _ in range(2000))
    assert sum(bool(differences.paired_rates(*run).sign) for run in runs) <= 100


def first_verdict(chance, compare, draws, decisions):
    """Of a live trial whose page is read after every decision."""
    sides = [], []
    for _ in range(decisions):
        side = chance.randrange(2)
        sides[side].append(draws[side]())
        if sign := compare(*sides).sign:
            return sign
    return 0


@pytest.mark.parametrize("rate", [0.5, 0.9])
def test_equal_versions_stay_equal_however_often_a_live_trial_is_read(rate):
    chance = random.Random(0)
    draws = [lambda: chance.random() < rate] * 2
    assert sum(bool(first_verdict(chance, differences.running_rates, draws, 400)) for _ in range(200)) <= 10


def test_so_do_their_skewed_review_times():
    chance = random.Random(0)
    draws = [lambda: chance.lognormvariate(3, 1)] * 2
    assert sum(bool(first_verdict(chance, differences.running_means, draws, 400)) for _ in range(200)) <= 10


def test_a_better_candidate_is_found():
    chance = random.Random(0)
    draws = [lambda: chance.random() < 0.6, lambda: chance.random() < 0.8]
    verdicts = [first_verdict(chance, differences.running_rates, draws, 600) for _ in range(100)]
    assert verdicts.count(1) >= 95
    assert -1 not in verdicts
