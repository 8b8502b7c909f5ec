"""Estimates with 95% intervals, from one array of scores a task. Seeds lie along the last axis.

The estimators are those of Agarwal et al. 2021. Their percentile bootstrap is too narrow for few seeds, so each
interval here is the bootstrap's, stretched to hold a small-sample one too.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

RESAMPLES = 5000
_RANGE_SUFFICES = 6  # seeds, from which their own range holds the median more than 95% of the time
_BATCH_VALUES = 2_000_000


class Estimate(NamedTuple):
    """Numbers, or arrays of them along a curve. The interval is NaN where a task has only one seed."""

    value: Any
    low: Any = np.nan
    high: Any = np.nan
    bootstrap_low: Any = np.nan
    bootstrap_high: Any = np.nan


def iqm(*tasks: np.ndarray, axis: int = -1) -> Any:
    """The mean of the middle half of all runs. Tasks weigh the same, however many seeds each has."""
    scores, sizes = np.concatenate(tasks, axis), [task.shape[axis] for task in tasks]
    if len(set(sizes)) == 1:
        return stats.trim_mean(scores, 0.25, axis)
    scores = np.moveaxis(scores, axis, -1)
    order, cut = scores.argsort(), sum(sizes) // 4 / sum(sizes)
    weights = np.repeat(1 / (len(sizes) * np.array(sizes)), sizes)[order]
    kept = np.diff(weights.cumsum(-1).clip(cut, 1 - cut), prepend=cut)
    return np.average(np.take_along_axis(scores, order, -1), -1, kept)


def estimate_iqm(tasks: Sequence[np.ndarray], *, resamples: int = RESAMPLES) -> Estimate:
    return _estimate(tasks, iqm, resamples)


def estimate_mean(scores: np.ndarray, *, resamples: int = RESAMPLES) -> Estimate:
    """On one task."""
    return _estimate([scores], np.mean, resamples)


def _estimate(tasks: Sequence[np.ndarray], statistic: Callable[..., Any], resamples: int) -> Estimate:
    value, sizes = statistic(*tasks, axis=-1), [task.shape[-1] for task in tasks]
    if (fewest := min(sizes)) < 2:
        return Estimate(value, value * np.nan, value * np.nan)
    low, high, error = _bootstrap(tasks, statistic, resamples)
    # Student's interval. Over many tasks, only the middle half of the runs informs the error.
    freedom = max(fewest - 1, (sum(sizes) - len(sizes)) / 2)
    reach = stats.t.ppf(0.975, freedom) * error * np.sqrt(fewest / (fewest - 1))
    ends = np.array([value - reach, value + reach])
    if fewest >= _RANGE_SUFFICES:
        scores = np.concatenate(tasks, -1)
        ends = ends.clip(scores.min(-1), scores.max(-1))
    return Estimate(value, np.minimum(low, ends[0]), np.maximum(high, ends[1]), low, high)


def estimate_improvement(tasks: Sequence[np.ndarray], baseline_tasks: Sequence[np.ndarray]) -> Estimate:
    """The chance that a random seed beats a random seed of the baseline, on a random task. A tie counts half."""

    def chance(*samples: np.ndarray, axis: int = -1) -> Any:
        pairs = zip(samples[: len(tasks)], samples[len(tasks) :], strict=True)
        return np.mean([_share_of_wins(*pair) for pair in pairs], axis=0)

    shares = np.array(list(map(_share_of_wins, tasks, baseline_tasks)))
    value, sizes = shares.mean(), np.array([list(map(len, side)) for side in (tasks, baseline_tasks)])
    if sizes.min() < 2:
        return Estimate(value)
    low, high, _ = _bootstrap([*tasks, *baseline_tasks], chance, RESAMPLES // 2)
    # Wilson's interval, which unlike the bootstrap's has a width after a clean sweep.
    tosses = 3 * sizes.prod(0) / (sizes.sum(0) + 1)  # of a fair coin, that vary as much as Mann and Whitney's U
    spread = stats.norm.ppf(0.975) ** 2 / (len(tasks) * stats.hmean(tosses))
    reach = np.sqrt(spread * np.mean(shares * (1 - shares)) + spread**2 / 4)
    ends = ((value + spread / 2 + np.array([-reach, reach])) / (1 + spread)).clip(0, 1)
    return Estimate(value, min(low, ends[0]), max(high, ends[1]), low, high)


def profile(tasks: Sequence[np.ndarray], levels: np.ndarray) -> np.ndarray:
    """The share of runs that score above each level, with tasks weighing the same."""
    shares: np.ndarray = np.mean([(task > levels[:, None]).mean(1) for task in tasks], axis=0)
    return shares


def _share_of_wins(scores: np.ndarray, others: np.ndarray) -> Any:
    wins = stats.mannwhitneyu(scores, others, axis=-1, method="asymptotic").statistic
    return wins / (scores.shape[-1] * others.shape[-1])


def _bootstrap(samples: Sequence[np.ndarray], statistic: Callable[..., Any], resamples: int) -> tuple[Any, Any, Any]:
    """The percentile interval and the standard error. SciPy resamples each sample apart, which stratifies by task."""
    result = stats.bootstrap(
        samples,
        statistic,
        n_resamples=resamples,
        batch=max(1, _BATCH_VALUES // sum(sample.size for sample in samples)),
        vectorized=True,
        axis=-1,
        method="percentile",
        rng=np.random.default_rng(0),
    )
    return result.confidence_interval.low, result.confidence_interval.high, result.standard_error
