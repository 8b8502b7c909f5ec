"""Prioritized replay learns from rare rewards sooner: α and β on the cliffwalk, and the bias that β corrects.

The measure is the start's value. The greedy policy says nothing: a wrong action's value soon falls to 0, and any
leftover of the first weights then picks the right one, before a reward has been learned from.
"""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes

from dqn_lab.analysis.claims.evidence import Arm, Evidence, nearest
from dqn_lab.analysis.claims.findings import Case, Question, settle
from dqn_lab.analysis.claims.means import MEANS, draw_curves, draw_levels, table_of_means
from dqn_lab.analysis.figures.canvas import BASELINE, GREY, Style, legend_below, ordered_styles, panels

_ALPHA, _BETA = "buffer.alpha", "buffer.beta"
_USUAL_ALPHA, _USUAL_BETA = 0.6, 0.4  # those of Schaul et al. 2016
_ERROR, _RATIO = "mean relative error", "value over the true value"


def rare_reward(evidence: Evidence) -> Case | None:
    if not (cliffwalk := evidence.on("Cliffwalk")).arms:
        return None
    alphas, betas = cliffwalk.levels(_ALPHA), cliffwalk.levels(_BETA)
    dqn = _ratios(cliffwalk.one("dqn"))
    per = {
        (alpha, beta): _ratios(cliffwalk.one("per", {_ALPHA: alpha, _BETA: beta})) for alpha in alphas for beta in betas
    }
    errors, uniform = {cell: _error(ratios) for cell, ratios in per.items()}, _error(dqn)
    by_beta = {_name(beta): [errors[alpha, beta] for alpha in alphas] for beta in betas}

    lottery = evidence.on("Lottery")
    arms = {"dqn": lottery.one("dqn")} | {_name(beta): lottery.one("per", {_BETA: beta}) for beta in betas}
    gambles = {name: _ratios(arm) for name, arm in arms.items()}
    biases = {name: [ratios.mean(), ratios.iloc[-1]] for name, ratios in gambles.items()}

    styles, usual = {"dqn": BASELINE} | ordered_styles(list(by_beta)), nearest(alphas, _USUAL_ALPHA)
    figure, (left, middle, right) = panels([f"Cliffwalk, α={usual:g}", "Cliffwalk", "Lottery"], columns=3)
    _draw(left, {"dqn": dqn} | {_name(beta): per[usual, beta] for beta in betas}, styles)
    draw_levels(middle, alphas, by_beta, styles)
    middle.axhline(uniform.mean(), **BASELINE.line)
    middle.set(xlabel="α", ylabel=_ERROR, ylim=(0, None))
    _draw(right, gambles, styles)
    legend_below(figure, styles)

    header = ["dqn (α=0)", *(f"α={alpha:g}" for alpha in alphas)]
    return Case(
        "Prioritized replay learns from rare rewards sooner",
        settle([*_of_speed(errors, uniform, alphas, betas), *_of_bias(biases, betas)]),
        [
            table_of_means(f"Cliffwalk: {_ERROR}", header, {name: [uniform, *row] for name, row in by_beta.items()}),
            table_of_means(f"Lottery: {_RATIO}", ["over training", "at the end"], biases),
        ],
        f"The greedy value of the start state, after the warm-up. β starts as named, and rises to 1. {MEANS}",
        figure,
    )


def _name(beta: float) -> str:
    return f"per β={beta:g}"


def _ratios(arm: Arm) -> pd.DataFrame:
    truth: float = arm.task().true_value(arm.settings["algo.gamma"])
    return arm.curves("eval/q_start", after=arm.settings["train.warmup"]) / truth


def _error(ratios: pd.DataFrame) -> pd.Series:
    """Over all of training, so the sooner a seed learns, the less it is."""
    return (ratios - 1).abs().mean()


def _draw(panel: Axes, ratios: dict[str, pd.DataFrame], styles: dict[str, Style]) -> None:
    for name, curves in ratios.items():
        draw_curves(panel, curves, styles[name])
    panel.axhline(1, color=GREY, linewidth=1)
    panel.set(ylabel=_RATIO, xlim=(ratios["dqn"].index[0] - 1, None))


def _of_speed(
    errors: dict[tuple[float, float], pd.Series], uniform: pd.Series, alphas: list[float], betas: list[float]
) -> Iterator[Question]:
    alpha, beta = nearest(alphas, _USUAL_ALPHA), nearest(betas, _USUAL_BETA)
    statement = f"per at α={alpha:g} and β={beta:g} learns sooner than dqn"
    yield Question(statement, _ERROR, [errors[alpha, beta]], "below", [uniform], "core")
    if len(alphas) > 1:
        most, least = ([errors[alphas[end], beta] for beta in betas] for end in (-1, 0))
        yield Question(f"α={alphas[-1]:g} learns sooner than α={alphas[0]:g}", _ERROR, most, "below", least)
    if len(betas) > 1:
        least, most = ([errors[alpha, betas[end]] for alpha in alphas] for end in (0, -1))
        yield Question(f"β={betas[0]:g} learns sooner than β={betas[-1]:g}", _ERROR, least, "below", most)


def _of_bias(biases: dict[str, list[pd.Series]], betas: list[float]) -> Iterator[Question]:
    least, most = (biases[_name(betas[end])][:1] for end in (0, -1))
    yield Question(f"per at β={betas[0]:g} values a lottery above dqn", _RATIO, least, "above", biases["dqn"][:1])
    if len(betas) > 1:
        yield Question(f"β={betas[-1]:g} lessens that bias", _RATIO, most, "below", least)
