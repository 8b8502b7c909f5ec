"""Noisy networks explore where ε-greedy stalls, and adapt their own σ."""

import pandas as pd

from dqn_lab.analysis.claims.evidence import Arm, Evidence
from dqn_lab.analysis.claims.findings import Case, Question, constant, settle
from dqn_lab.analysis.claims.means import MEANS, Rows, draw_curves, draw_levels, table_of_means
from dqn_lab.analysis.figures.canvas import legend_below, ordered_styles, panels, variant_styles
from dqn_lab.analysis.labels import listed
from dqn_lab.analysis.scores import METRICS

_LENGTH = "env.kwargs.length"
_VARIANTS = ("dqn", "noisy")
_FOUND, _FINAL, _SIGMA = "share of seeds that ever arrive", METRICS["final"], "mean |σ| as a share of its first"


def exploration(evidence: Evidence) -> Case | None:
    if not (lure := evidence.on("Lure")).arms:
        return None
    lengths = lure.levels(_LENGTH, fewest=2)
    header = [f"length {length}" for length in lengths]
    arms = {name: [lure.one(name, {_LENGTH: length}) for length in lengths] for name in _VARIANTS}
    found = {name: list(map(_has_arrived, row)) for name, row in arms.items()}
    finals = {name: [arm.scores("final") for arm in row] for name, row in arms.items()}
    # σ starts smaller in a wider layer, and a longer chain has more inputs.
    sigmas = [curves / curves.iloc[0] for curves in (arm.curves("train/sigma") for arm in arms["noisy"])]
    kept = [curves.iloc[-1] for curves in sigmas]

    styles, by_length = variant_styles(_VARIANTS), ordered_styles([f"noisy, {name}" for name in header])
    figure, (left, middle, right) = panels(["In training", "The final policy", "The learned noise"], columns=3)
    for panel, rows, measure in ((left, found, _FOUND), (middle, finals, _FINAL)):
        draw_levels(panel, lengths, rows, styles)
        panel.set(xlabel="length of the chain", ylabel=measure, ylim=(-0.04, 1.04))
    for curves, style in zip(sigmas, by_length.values(), strict=True):
        draw_curves(right, curves, style)
    right.set(ylabel=_SIGMA, ylim=(0, None))
    legend_below(figure, styles | by_length)

    return Case(
        "Noisy networks explore where ε-greedy stalls, and adapt their own σ",
        settle([*_of_arrivals(found, finals, lengths), *_of_sigma(kept, lengths)]),
        [
            table_of_means(f"Exploration: {_FOUND}", header, found),
            table_of_means(f"Exploration: {_FINAL}", header, finals),
            table_of_means(f"Exploration: the last {_SIGMA}", header, {"noisy": kept}),
        ],
        f"A policy that reaches the end earns 1, and one that takes the lure 0.01. {MEANS}",
        figure,
    )


def _has_arrived(arm: Arm) -> pd.Series:
    """Only an arrival lifts the mean return of a few episodes above the lure. Finding it is not yet learning it."""
    lure: float = arm.task().LURE
    return (arm.highest("train/return").round(6) > lure).astype(float)


def _of_arrivals(found: Rows, finals: Rows, lengths: list[int]) -> list[Question]:
    half = len(lengths) // 2
    stalls = f"ε-greedy finds the end less often at length {lengths[-1]} than at {lengths[0]}"
    explores = f"noisy finds the end more often than ε-greedy at length {listed(lengths[half:])}"
    return [
        Question(stalls, _FOUND, found["dqn"][-1:], "below", found["dqn"][:1]),
        Question(explores, _FOUND, found["noisy"][half:], "above", found["dqn"][half:], "core"),
        Question(
            "noisy ends with the better policy, over all lengths", _FINAL, finals["noisy"], "above", finals["dqn"]
        ),
    ]


def _of_sigma(kept: list[pd.Series], lengths: list[int]) -> list[Question]:
    follows_task = f"more of σ is left at length {lengths[-1]} than at {lengths[0]}"
    return [
        Question("σ shrinks in training", _SIGMA, kept, "below", [constant(1, like=seeds) for seeds in kept], "core"),
        Question(follows_task, _SIGMA, kept[-1:], "above", kept[:1]),
    ]
