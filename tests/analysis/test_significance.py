import numpy as np
import pytest
from analysis.simulated import SEEDS, false_alarms, power
from scipy import stats

from dqn_lab.analysis.significance import Contrast, compare_with_baseline


def at_most_five_percent(share, studies):
    return share <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / studies)


def against(baseline, *rivals):
    variants = {str(place): np.array(scores, float)[:, None] for place, scores in enumerate([baseline, *rivals])}
    return compare_with_baseline({"task": variants}, "0", [Contrast(name, ("task",)) for name in list(variants)[1:]])


@pytest.mark.parametrize("shape", ["skewed", "two peaks, 50:50"])
@pytest.mark.parametrize("seeds", SEEDS)
def test_identical_variants_are_seldom_called_different(shape, seeds):
    assert at_most_five_percent(false_alarms(shape, seeds, studies=300, shuffles=39), 300)


def test_variants_that_are_far_ahead_raise_no_false_alarms_among_the_rest():
    assert at_most_five_percent(false_alarms("normal", 10, studies=500, shuffles=39, far_ahead=4), 500)


def test_a_gap_of_two_standard_deviations_is_found():
    assert power("normal", 10, studies=1000, shuffles=99)[0] >= 0.8


def test_a_lone_test_is_welchs_or_the_exact_permutation_test_whichever_is_stricter():
    baseline, rival = [0.101, 0.293, 0.217, 0.531, 0.409], [0.352, 0.887, 0.613, 0.474, 0.796]
    welch = stats.ttest_ind(rival, baseline, equal_var=False)
    exact = stats.ttest_ind(rival, baseline, equal_var=False, method=stats.PermutationMethod())
    difference, reach, p_adjusted, _ = (values.item() for values in against(baseline, rival))
    assert (difference - reach, difference + reach) == pytest.approx(welch.confidence_interval())
    assert p_adjusted == pytest.approx(max(welch.pvalue, exact.pvalue), abs=0.005)


def test_three_seeds_against_three_prove_nothing_however_wide_the_gap():
    tests = against([0, 0.001, 0.002], [1, 0.999, 0.998])
    assert tests.p_adjusted.item() == pytest.approx(2 / 20, abs=0.015)
    assert tests.seeds_needed.item() == 4
    assert against([0, 0.001, 0.002, 0.003], [1, 0.999, 0.998, 0.997]).p_adjusted.item() < 0.05


def test_the_seeds_needed_are_those_of_the_textbook():
    """A gap of half a standard deviation takes 64 a side, for 80% power at 5% (Cohen 1988)."""
    scores = stats.zscore(np.arange(10), ddof=1)
    assert against(scores, scores + 0.5).seeds_needed.item() == 64


def test_constant_scores_tie_or_differ_for_certain():
    tests = against([0.1] * 7, [0.1] * 9, [0.7] * 8)
    assert tests.p_adjusted[:, 0] == pytest.approx([1, 0], abs=0.001)
    assert tests.seeds_needed[0, 0] == np.inf
