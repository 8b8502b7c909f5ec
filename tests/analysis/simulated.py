"""Simulated studies whose truth is known. Run this file for the tables in docs/comparing.md."""

from functools import cache

import numpy as np
from scipy.stats import trim_mean

from dqn_lab.analysis.estimates import estimate_iqm
from dqn_lab.analysis.significance import ALPHA, Contrast, compare_with_baseline

SEEDS = (3, 5, 10, 20)
SHAPES = {
    "normal": lambda source, size: source.normal(size=size),
    "skewed": lambda source, size: -source.lognormal(size=size),
    "two peaks, 50:50": lambda source, size: (source.random(size) < 0.5) + source.normal(0, 0.05, size),
    "two peaks, 80:20": lambda source, size: (source.random(size) < 0.8) + source.normal(0, 0.05, size),
    "ceiling": lambda source, size: source.normal(size=size).clip(max=0),
}


@cache
def population(shape):
    return SHAPES[shape](np.random.default_rng(0), 1_000_000)


def decided(source, shape, seeds, shifts, *, tasks, shuffles):
    """Which variants of one study get a verdict, as [task, variant, metric]. Several tasks add one for all together.

    `shifts` is [variant, metric], in standard deviations, and starts with the baseline's. The metrics are
    independent, which makes the most tests of them.
    """
    names, envs = list(map(str, range(len(shifts)))), tuple(map(str, range(tasks)))
    drawn = SHAPES[shape](source, (tasks, len(names), seeds, 2)) / _deviation(shape) + shifts[:, None]
    scores = {env: dict(zip(names, task, strict=True)) for env, task in zip(envs, drawn, strict=True)}
    scopes = [(env,) for env in envs] + [envs] * (tasks > 1)
    contrasts = [Contrast(name, scope) for scope in scopes for name in names[1:]]
    tests = compare_with_baseline(scores, names[0], contrasts, shuffles=shuffles)
    return (tests.p_adjusted <= ALPHA).reshape(len(scopes), -1, 2)


def false_alarms(shape, seeds, *, studies, shuffles, variants=8, tasks=2, far_ahead=0):
    """The share of studies in which any variant that is like the baseline is called different from it."""
    source, shifts = np.random.default_rng(1), np.zeros((variants, 2))
    shifts[variants - far_ahead :] = 10
    outcomes = (decided(source, shape, seeds, shifts, tasks=tasks, shuffles=shuffles) for _ in range(studies))
    return np.mean([outcome[:, : variants - 1 - far_ahead].any() for outcome in outcomes])


def power(shape, seeds, *, studies, shuffles, tasks=1):
    """How often a gap of two standard deviations in one variant's final return is found: on one task, and over all."""
    source, shifts = np.random.default_rng(2), np.zeros((8, 2))
    shifts[-1, 0] = 2
    outcomes = (decided(source, shape, seeds, shifts, tasks=tasks, shuffles=shuffles) for _ in range(studies))
    return np.mean([outcome[[0, -1], -1, 0] for outcome in outcomes], axis=0)


def coverage(shape, seeds, *, studies, tasks=1, resamples=1000):
    """How often the interval holds the true IQM, and how often the percentile bootstrap's alone does."""
    source, truth = np.random.default_rng(3), trim_mean(population(shape), 0.25)
    found = estimate_iqm(list(SHAPES[shape](source, (tasks, studies, seeds))), resamples=resamples)
    ends = [(found.low, found.high), (found.bootstrap_low, found.bootstrap_high)]
    return [np.mean((low <= truth) & (truth <= high)) for low, high in ends]


@cache
def _deviation(shape):
    return population(shape).std()


def _print_table(title, cell):
    print(f"\n| {title} | {' | '.join(f'{seeds} seeds' for seeds in SEEDS)} |\n|---|{'--:|' * len(SEEDS)}")
    for shape in SHAPES:
        cells = (" / ".join(f"{100 * share:.1f}" for share in np.atleast_1d(cell(shape, seeds))) for seeds in SEEDS)
        print(f"| {shape} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    size = {"studies": 2000, "shuffles": 199}
    _print_table("False alarms", lambda *case: false_alarms(*case, **size))
    _print_table("The same, beside 4 far ahead", lambda *case: false_alarms(*case, **size, far_ahead=4))
    _print_table("Gap found", lambda *case: power(*case, **size)[0])
    _print_table("On 2 tasks: in one / across", lambda *case: power(*case, studies=500, shuffles=199, tasks=2))
    _print_table("Coverage: ours / bootstrap", lambda *case: coverage(*case, studies=2000))
    _print_table("The same, across 3 tasks", lambda *case: coverage(*case, studies=2000, tasks=3))
