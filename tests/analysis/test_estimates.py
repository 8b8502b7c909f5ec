import json
from pathlib import Path

import numpy as np
import pytest
from analysis.simulated import SEEDS, coverage
from scipy import stats

from dqn_lab.analysis.estimates import estimate_improvement, estimate_iqm, iqm, profile

RLIABLE = json.loads(Path(__file__).with_name("rliable_answers.json").read_text())["cases"]


@pytest.mark.parametrize("case", RLIABLE.values(), ids=RLIABLE)
def test_estimates_agree_with_rliable(case):
    scores, baseline = list(np.array(case["scores"])), list(np.array(case["baseline"]))
    assert profile(scores, np.array(case["levels"])) == pytest.approx(case["profile"], abs=1e-12)
    for name, found in {"iqm": estimate_iqm(scores), "improvement": estimate_improvement(scores, baseline)}.items():
        low, high = case[f"{name}_interval"]
        assert found.value == pytest.approx(case[name], abs=1e-12)
        # Both sides resample at random.
        assert (found.bootstrap_low, found.bootstrap_high) == pytest.approx((low, high), abs=0.05 * (high - low))
        assert found.low <= found.bootstrap_low < found.bootstrap_high <= found.high


def test_with_many_seeds_the_interval_is_rliables():
    case = RLIABLE["many seeds"]
    found = estimate_iqm(list(np.array(case["scores"])))
    assert (found.low, found.high) == pytest.approx(case["iqm_interval"], abs=0.005)
    found = estimate_improvement(list(np.array(case["scores"])), list(np.array(case["baseline"])))
    assert (found.low, found.high) == pytest.approx(case["improvement_interval"], abs=0.01)


def test_with_three_seeds_the_interval_is_students():
    scores = np.array([10.0, 14, 21])
    found = estimate_iqm([scores])
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(scores, 0).confidence_interval(), abs=0.3)


@pytest.mark.parametrize("shape", ["normal", "skewed"])
@pytest.mark.parametrize("seeds", SEEDS)
def test_intervals_cover_the_truth_where_the_bootstrap_does_not(shape, seeds):
    ours, bootstrap = coverage(shape, seeds, studies=600, resamples=400)
    assert ours > 0.92
    assert seeds > 3 or bootstrap < 0.8


def test_a_task_with_more_seeds_weighs_no_more():
    assert iqm(np.zeros(36), np.ones(4)) == pytest.approx(0.5)
    few, many = np.random.default_rng(0).random((2, 4))
    assert iqm(few, many.repeat(3)) == pytest.approx(iqm(few, many))


def test_a_clean_sweep_of_three_seeds_leaves_doubt():
    found = estimate_improvement([np.array([4.0, 5, 6])], [np.array([1.0, 2, 3])])
    assert (found.value, found.high) == pytest.approx((1, 1))
    assert found.low == pytest.approx(0.5, abs=0.01)
