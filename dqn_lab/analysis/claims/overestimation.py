"""DQN's values exceed the true ones under noisy rewards, and Double narrows the gap. In the casino every value is 0."""

import pandas as pd

from dqn_lab.analysis.claims.evidence import Evidence
from dqn_lab.analysis.claims.findings import Case, Question, constant, settle
from dqn_lab.analysis.claims.means import MEANS, draw_curves, draw_levels, table_of_means
from dqn_lab.analysis.figures.canvas import GREY, legend_below, panels, variant_styles

_NOISE = "env.kwargs.noise"
_VARIANTS = ("dqn", "double", "dueling", "c51")
_EXCESS = "value above the truth"


def overestimation(evidence: Evidence) -> Case | None:
    if not (casino := evidence.on("Casino")).arms:
        return None
    noises = casino.levels(_NOISE)
    curves = {
        name: [casino.one(name, {_NOISE: noise}).curves("eval/q_start") for noise in noises] for name in _VARIANTS
    }
    excess = {name: list(map(_second_half, row)) for name, row in curves.items()}

    styles = variant_styles(_VARIANTS)
    figure, (left, right) = panels([f"Reward noise {noises[-1]}", "The second half of training"])
    for name, row in curves.items():
        draw_curves(left, row[-1], styles[name])
    draw_levels(right, noises, excess, styles)
    right.set_xlabel("deviation of the reward noise")
    for panel in (left, right):
        panel.axhline(0, color=GREY, linewidth=1)
        panel.set_ylabel(_EXCESS)
    legend_below(figure, styles)

    return Case(
        "DQN's values exceed the true ones under noisy rewards, and Double narrows the gap",
        settle(_questions(excess, noises)),
        [table_of_means(f"Overestimation: {_EXCESS}", [f"noise {noise}" for noise in noises], excess)],
        f"The greedy value of the start state, whose true value is 0. {MEANS}",
        figure,
    )


def _second_half(curves: pd.DataFrame) -> pd.Series:
    """Early values say more about the first weights than about the update."""
    return curves.iloc[len(curves) // 2 :].mean()


def _questions(excess: dict[str, list[pd.Series]], noises: list[float]) -> list[Question]:
    dqn, double = excess["dqn"][-1], excess["double"][-1]
    questions = [Question("dqn overestimates", _EXCESS, [dqn], "above", [constant(0, like=dqn)], "core")]
    if len(noises) > 1:
        statement = f"dqn overestimates more at noise {noises[-1]} than at {noises[0]}"
        questions.append(Question(statement, _EXCESS, [dqn], "above", [excess["dqn"][0]]))
    # By distance, since a value that is as far too low narrows nothing.
    questions += [
        Question(
            f"{name} narrows the gap",
            "distance from the truth",
            [excess[name][-1].abs()],
            "below",
            [dqn.abs()],
            "core" if name == "double" else "side",
        )
        for name in _VARIANTS[1:]
    ]
    return [*questions, Question("double still overestimates", _EXCESS, [double], "above", [constant(0, like=double)])]
