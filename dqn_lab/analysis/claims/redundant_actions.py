"""Dueling learns faster as more actions make no difference."""

import pandas as pd

from dqn_lab.analysis.claims.evidence import Arm, Evidence
from dqn_lab.analysis.claims.findings import Case, Question, settle
from dqn_lab.analysis.claims.means import MEANS, Rows, draw_curves, draw_levels, table_of_means
from dqn_lab.analysis.figures.canvas import legend_below, panels, variant_styles
from dqn_lab.analysis.scores import METRICS

_ACTIONS = "env.kwargs.actions"
_VARIANTS = ("dqn", "dueling")
_STEPS, _AREA = "steps to solve", METRICS["auc"]


def redundant_actions(evidence: Evidence) -> Case | None:
    if not (hallway := evidence.on("Hallway")).arms:
        return None
    counts = hallway.levels(_ACTIONS, fewest=2)
    arms = {name: [hallway.one(name, {_ACTIONS: count}) for count in counts] for name in _VARIANTS}
    steps = {name: list(map(_steps_to_solve, row)) for name, row in arms.items()}
    areas = {name: [arm.scores("auc") for arm in row] for name, row in arms.items()}

    styles = variant_styles(_VARIANTS)
    figure, (left, middle, right) = panels([f"{counts[-1]} actions", "Speed", "The whole curve"], columns=3)
    for name, row in arms.items():
        draw_curves(left, row[-1].returns(), styles[name])
    left.set(ylabel="return", ylim=(-0.04, 1.04))
    for panel, rows, measure in ((middle, steps, _STEPS), (right, areas, _AREA)):
        draw_levels(panel, counts, rows, styles)
        panel.set(xlabel="actions", ylabel=measure)
    legend_below(figure, styles)

    header = [f"{count} actions" for count in counts]
    return Case(
        "Dueling learns faster as more actions make no difference",
        settle(_questions(steps, areas, counts)),
        [
            table_of_means(f"Redundant actions: {_STEPS}", header, steps, decimals=0),
            table_of_means(f"Redundant actions: {_AREA}", header, areas),
        ],
        f"The return is the share of starts from which the greedy policy arrives. Only two actions move. {MEANS}",
        figure,
    )


def _steps_to_solve(arm: Arm) -> pd.Series:
    """The first evaluation in which every episode arrives, or else the last. An area also counts later relapses."""
    is_solved = arm.returns() >= 1
    is_solved.iloc[-1] = True
    return is_solved.idxmax()


def _questions(steps: Rows, areas: Rows, counts: list[int]) -> list[Question]:
    questions = [
        Question(
            f"dueling solves sooner than dqn with {count} actions",
            _STEPS,
            [ours],
            "below",
            [theirs],
            "core" if count == counts[-1] else "side",
        )
        for count, ours, theirs in zip(counts, steps["dueling"], steps["dqn"], strict=True)
    ]
    most, fewest = ([steps["dqn"][end] - steps["dueling"][end]] for end in (-1, 0))
    grows = f"dueling's lead is larger with {counts[-1]} actions than with {counts[0]}"
    higher = f"dueling's curve is higher than dqn's with {counts[-1]} actions"
    return [
        *questions,
        Question(grows, "lead in steps", most, "above", fewest, "core"),
        Question(higher, _AREA, areas["dueling"][-1:], "above", areas["dqn"][-1:]),
    ]
