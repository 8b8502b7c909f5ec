"""C51 recovers a two-peaked return whose mean is all that DQN sees."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from dqn_lab.analysis.claims.evidence import Arm, Evidence, NoVerdictError, nearest
from dqn_lab.analysis.claims.findings import Case, Question, constant, settle
from dqn_lab.analysis.claims.means import draw_levels, table_of_means
from dqn_lab.analysis.figures.canvas import BASELINE, Style, legend_below, panels, variant_styles

_ATOMS, _USUAL_ATOMS = "algo.atoms", 51
_DISTANCE, _ERROR = "Wasserstein distance from the truth", "error of the mean"
_PEAK, _VALLEY = "mass near the lesser peak", "mass near the mean"
_TRUTH = Style("#bbbbbb", "-")

_Belief = tuple[np.ndarray, np.ndarray]  # returns, and their probabilities


class _Truth(NamedTuple):
    """Two normal peaks of equal mass."""

    peaks: np.ndarray
    spread: float

    def judge(self, belief: _Belief) -> dict[str, float]:
        returns, masses = belief
        quantiles = stats.norm.ppf((np.arange(500)[:, None] + 0.5) / 500, self.peaks, self.spread).ravel()
        # Three windows of one width, side by side.
        low, middle, high = (
            masses[np.abs(returns - centre) < np.ptp(self.peaks) / 4].sum()
            for centre in np.linspace(self.peaks[0], self.peaks[1], 3)
        )
        return {
            _DISTANCE: stats.wasserstein_distance(returns, quantiles, masses),
            _ERROR: abs(returns @ masses - self.peaks.mean()),
            _PEAK: min(low, high),
            _VALLEY: middle,
        }


def return_distribution(evidence: Evidence) -> Case | None:
    if not (toss := evidence.on("CoinToss")).arms:
        return None
    dqn, counts = toss.one("dqn"), toss.levels(_ATOMS)
    truth = _Truth(*dqn.task().true_peaks(dqn.settings["algo.gamma"]))
    values = dqn.curves("eval/q_start").iloc[-1]
    beliefs = {"dqn": [(np.array([value]), np.ones(1)) for value in values]}
    beliefs |= {_name(count): _beliefs(toss.one("c51", {_ATOMS: count})) for count in counts}
    judged = {name: pd.DataFrame(map(truth.judge, seeds)) for name, seeds in beliefs.items()}

    styles = {"true return": _TRUTH, "dqn": BASELINE, "c51": variant_styles(["dqn", "c51"])["c51"]}
    figure, (*axes, last) = panels([*beliefs, "Every count"], columns=3, size=(4.8, 2.4))
    for name, panel in zip(beliefs, axes, strict=True):
        _draw(panel, truth, beliefs[name], styles["dqn" if name == "dqn" else "c51"])
    axes[0].set_xlim(axes[-1].get_xlim())
    draw_levels(last, counts, {"c51": [judged[_name(count)][_DISTANCE] for count in counts]}, styles)
    last.axhline(judged["dqn"][_DISTANCE].mean(), **BASELINE.line)
    last.set(xlabel="atoms", ylabel="distance from the truth", ylim=(0, None))
    legend_below(figure, styles)

    header = [_DISTANCE, _ERROR, _PEAK, _VALLEY]
    rows = {name: [frame[measure] for measure in header] for name, frame in judged.items()}
    return Case(
        "C51 recovers a two-peaked return whose mean is all that DQN sees",
        settle(list(_questions(judged, counts, truth))),
        [table_of_means("Return distribution", header, rows)],
        "What the final policy expects from the start state, with a thin line for each seed, over the true density. "
        "Last, the Wasserstein distance between the two, which takes DQN's value as a certainty.",
        figure,
    )


def _name(count: int) -> str:
    return f"c51 with {count} atoms"


def _beliefs(arm: Arm) -> list[_Belief]:
    if not (found := [learned for result in arm.group.finished() if (learned := result.start_distribution)]):
        raise NoVerdictError(f"no finished run of {arm.group.variant} has a return distribution")
    return found


def _draw(panel: Axes, truth: _Truth, beliefs: list[_Belief], style: Style) -> None:
    returns = np.linspace(truth.peaks[0] - 4 * truth.spread, truth.peaks[1] + 4 * truth.spread, 300)
    density = stats.norm.pdf(returns[:, None], truth.peaks, truth.spread).mean(1)
    panel.fill_between(returns, density, color=_TRUTH.colour, linewidth=0)
    for atoms, masses in beliefs:
        if len(atoms) == 1:
            panel.axvline(atoms[0], color=style.colour, linewidth=0.6, alpha=0.5)
        else:
            panel.plot(atoms, masses / np.gradient(atoms), color=style.colour, linewidth=0.6, alpha=0.5)
    panel.set(xlabel="discounted return", ylabel="probability density", ylim=(0, 1.3 * density.max()))


def _questions(judged: dict[str, pd.DataFrame], counts: list[int], truth: _Truth) -> Iterator[Question]:
    dqn, usual = judged["dqn"], _name(nearest(counts, _USUAL_ATOMS))
    # Nearer to the mean than to either peak is within a quarter of their distance.
    limit = [constant(np.ptp(truth.peaks) / 4, like=dqn[_ERROR])]
    yield Question("dqn's value is nearer the mean than either peak", _ERROR, [dqn[_ERROR]], "below", limit, "core")
    ours, theirs = [judged[usual][_DISTANCE]], [dqn[_DISTANCE]]
    yield Question(f"{usual} is nearer the truth than dqn", _DISTANCE, ours, "below", theirs, "core")
    for name in map(_name, counts):
        ours, theirs = [judged[name][_PEAK]], [judged[name][_VALLEY]]
        yield Question(
            f"{name} has two peaks, each above the valley",
            _PEAK,
            ours,
            "above",
            theirs,
            "core" if name == usual else "side",
        )
    for fewer, more in pairwise(counts):
        ours, theirs = ([judged[_name(count)][_DISTANCE]] for count in (more, fewer))
        yield Question(f"{more} atoms are nearer the truth than {fewer}", _DISTANCE, ours, "below", theirs)
