"""Which differences from a baseline are more than luck, with one error rate for the whole study.

Each difference of means gets Welch's t-test, and must survive two corrections for the number of tests. Holm's trusts
the p-values, which are too small for two-peaked scores. Westfall and Young's holds them against studies in which each
task's seeds are dealt to the variants at random: exact for any scores if the variants are alike, but too lenient
when some are far apart.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

ALPHA = 0.05
FEWEST_SEEDS = 3
SHUFFLES = 4999
_BATCH = 500
_LEAST_VARIANCE = 1e-18  # below which normalised scores are constant but for rounding

Scores = Mapping[str, Mapping[str, np.ndarray]]  # task: variant: normalised [seed, metric], NaN where there is none


class Contrast(NamedTuple):
    """A variant against the baseline, on the mean over some tasks."""

    variant: str
    tasks: tuple[str, ...]


class Tests(NamedTuple):
    """Each is [contrast, metric], and NaN where there are too few seeds."""

    difference: np.ndarray
    reach: np.ndarray  # half of the difference's own 95% interval
    p_adjusted: np.ndarray
    seeds_needed: np.ndarray  # by each variant on each task, for 80% power if the difference is as it seems


class _Moments(NamedTuple):
    """Each is [shuffle, metric]."""

    mean: np.ndarray
    variance: np.ndarray  # of the mean
    seeds: np.ndarray


def compare_with_baseline(
    scores: Scores, baseline: str, contrasts: Sequence[Contrast], *, shuffles: int = SHUFFLES
) -> Tests:
    observed = {task: _moments(variants, None, 1) for task, variants in scores.items()}
    difference, error, freedom, seeds = _welch(observed, baseline, contrasts)[:, 0]
    is_tested = seeds >= FEWEST_SEEDS
    p_values = _p_values(difference, error, freedom)[is_tested]

    source, order = np.random.default_rng(0), np.argsort(p_values, kind="stable")
    as_small = np.zeros(len(order))
    for done in range(0, shuffles, _BATCH):
        dealt = {task: _moments(variants, source, min(_BATCH, shuffles - done)) for task, variants in scores.items()}
        by_luck = _p_values(*_welch(dealt, baseline, contrasts)[:3, :, is_tested])[:, order]
        # A test is held against the luckiest of itself and those that came out weaker.
        luckiest = np.minimum.accumulate(by_luck[:, ::-1], axis=1)[:, ::-1]
        as_small += (luckiest <= p_values[order] * (1 + 1e-6)).sum(0)

    holm = (p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    stricter = np.maximum(holm, (as_small + 1) / (shuffles + 1))
    p_adjusted = np.full(difference.shape, np.nan)
    p_adjusted[is_tested] = np.maximum.accumulate(stricter)[order.argsort()]
    reach = np.where(seeds > 1, stats.t.ppf(0.975, freedom) * error, np.nan)
    needed = _seeds_needed(difference, error, seeds, tests=int((seeds > 0).sum()))
    return Tests(np.where(seeds > 0, difference, np.nan), reach, p_adjusted, np.where(is_tested, needed, np.nan))


def _moments(variants: Mapping[str, np.ndarray], source: np.random.Generator | None, count: int) -> dict[str, _Moments]:
    """Of `count` shuffles of one task's seeds, or of the seeds as they are. A seed's metrics stay together."""
    pooled = np.concatenate(list(variants.values()))
    places = np.tile(np.arange(len(pooled)), (count, 1))
    dealt = pooled[source.permuted(places, axis=1) if source else places]  # [shuffle, seed, metric]
    sizes = [len(scores) for scores in variants.values()]
    starts, is_known = np.cumsum(sizes) - sizes, ~np.isnan(dealt)

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(np.where(is_known, values, 0.0), starts, axis=1)

    seeds = total(np.ones(()))
    means = total(dealt) / seeds.clip(1)
    variances = total((dealt - means.repeat(sizes, axis=1)) ** 2) / (seeds * (seeds - 1)).clip(1)
    variances = variances.clip(_LEAST_VARIANCE)
    return {name: _Moments(means[:, at], variances[:, at], seeds[:, at]) for at, name in enumerate(variants)}


def _welch(moments: dict[str, dict[str, _Moments]], baseline: str, contrasts: Sequence[Contrast]) -> np.ndarray:
    """The difference, its standard error, degrees of freedom and fewest seeds: [4, shuffle, contrast, metric]."""
    results = []
    for variant, tasks in contrasts:
        sides = np.array([[moments[task][name] for task in tasks] for name in (variant, baseline)])
        means, variances, seeds = np.moveaxis(sides, 2, 0)  # each [side, task, shuffle, metric]
        variance = variances.sum((0, 1))
        freedom = variance**2 / (variances**2 / (seeds - 1).clip(1)).sum((0, 1))
        results.append([(means[0] - means[1]).mean(0), np.sqrt(variance) / len(tasks), freedom, seeds.min((0, 1))])
    return np.moveaxis(np.array(results), 0, 2)


def _p_values(difference: np.ndarray, error: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    return np.asarray(2 * stats.t.sf(np.abs(difference) / error, freedom))


def _seeds_needed(difference: np.ndarray, error: np.ndarray, seeds: np.ndarray, *, tests: int) -> np.ndarray:
    """The usual normal approximation, at Bonferroni's level. Infinite for a tie."""
    level = ALPHA / max(tests, 1)
    bar = stats.norm.isf(level / 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        gap = np.abs(difference).round(12)
        needed = seeds * ((bar + stats.norm.ppf(0.8)) * error / gap) ** 2 + bar**2 / 4
    # However wide the gap, n seeds a side can all fall the same way by luck about 2 times in 4ⁿ.
    return np.asarray(np.ceil(np.maximum(needed, np.maximum(seeds + 1, np.log(2 / level) / np.log(4) + 1))))
