"""A claim's questions, and their answers under one correction."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dqn_lab.analysis.comparison import TOO_FEW
from dqn_lab.analysis.significance import ALPHA, Contrast, compare_with_baseline
from dqn_lab.analysis.tables import Table

HOLDS, NOT_SHOWN, REVERSED = "holds", "not shown", "the opposite holds"
PARTLY, MIXED = "holds in part", "holds in part, and in part the opposite holds"


class Question(NamedTuple):
    """Whether a mean over seeds lies above or below another. With several tasks, each weighs the same."""

    statement: str
    measure: str
    ours: Sequence[pd.Series]  # for each task, a number for each seed; NaN where it has none
    expected: Literal["above", "below"]
    theirs: Sequence[pd.Series]
    # The core decides the claim's verdict. A detail is left to the tables.
    role: Literal["core", "side", "detail"] = "side"


class Finding(NamedTuple):
    statement: str
    role: str
    verdict: str
    measure: str
    seeds: int  # the fewest on a side
    mean: float
    other_mean: float
    difference: float
    ci_low: float
    ci_high: float
    p_adjusted: float

    @property
    def is_decided(self) -> bool:
        return self.verdict in (HOLDS, REVERSED)


class Case(NamedTuple):
    """What a study says of one claim."""

    claim: str
    findings: list[Finding]
    tables: list[Table]
    caption: str
    figure: Figure


def constant(value: float, *, like: pd.Series) -> pd.Series:
    """A known value for a question's other side. Welch's test against it is Student's test of one sample."""
    return pd.Series(value, like.index)


def settle(questions: Sequence[Question]) -> list[Finding]:
    """Every test is two-sided, so a statement can turn out to be the wrong way round."""
    scores: dict[str, dict[str, np.ndarray]] = {}
    contrasts = []
    for number, question in enumerate(questions):
        pairs = {
            f"{number}.{task}": {"ours": ours.to_numpy(float)[:, None], "theirs": theirs.to_numpy(float)[:, None]}
            for task, (ours, theirs) in enumerate(zip(question.ours, question.theirs, strict=True))
        }
        scores |= pairs
        contrasts.append(Contrast("ours", tuple(pairs)))
    tests = compare_with_baseline(scores, "theirs", contrasts)
    return list(map(_finding, questions, tests.difference[:, 0].round(12), tests.reach[:, 0], tests.p_adjusted[:, 0]))


def overall_verdict(findings: Sequence[Finding]) -> str:
    core = {finding.verdict for finding in findings if finding.role == "core"}
    if len(core) == 1:
        return core.pop()
    if TOO_FEW in core:
        return TOO_FEW
    if HOLDS in core:
        return MIXED if REVERSED in core else PARTLY
    return NOT_SHOWN


def _finding(question: Question, difference: float, reach: float, p_adjusted: float) -> Finding:
    verdict = TOO_FEW if np.isnan(p_adjusted) else NOT_SHOWN
    if p_adjusted <= ALPHA:
        verdict = HOLDS if (difference > 0) == (question.expected == "above") else REVERSED
    mean, other_mean = (float(np.mean([task.mean() for task in side])) for side in (question.ours, question.theirs))
    low, high = round(difference - reach, 6), round(difference + reach, 6)  # a constant has a hair of variance
    about = question.statement, question.role, verdict, question.measure
    seeds = min(task.count() for task in (*question.ours, *question.theirs))
    return Finding(*about, seeds, mean, other_mean, difference, low, high, p_adjusted)
