"""Means over seeds with their intervals, drawn and written. The claims show means because their tests are on means."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from dqn_lab.analysis.estimates import Estimate, estimate_mean
from dqn_lab.analysis.figures.canvas import Style, steps_axis
from dqn_lab.analysis.tables import Table, interval_text

MEANS = "Lines and diamonds are means over seeds, bands and bars their 95% intervals, and dots single seeds."

Rows = Mapping[str, Sequence[pd.Series]]  # by name: each seed's number at each level of some setting

_RESAMPLES = 400  # along a curve


def draw_curves(panel: Axes, curves: pd.DataFrame, style: Style) -> None:
    mean = estimate_mean(curves.to_numpy(float), resamples=_RESAMPLES)
    panel.fill_between(curves.index, mean.low, mean.high, color=style.colour, alpha=0.16, linewidth=0)
    panel.plot(curves.index, mean.value, marker="o" if len(curves) == 1 else "", **style.line)
    panel.set_autoscalex_on(True)
    steps_axis(panel)


def draw_levels(panel: Axes, levels: Sequence[float], rows: Rows, styles: Mapping[str, Style]) -> None:
    """The levels are evenly spaced, with the rows side by side at each."""
    width = 0.6 / max(len(rows), 2)
    for number, (name, row) in enumerate(rows.items()):
        places, colour = np.arange(len(levels)) + (number - (len(rows) - 1) / 2) * width, styles[name].colour
        for place, seeds in zip(places, row, strict=True):
            fan = place + np.linspace(-0.35, 0.35, len(seeds)) * width
            panel.scatter(fan, seeds, 7, colour, alpha=0.35, linewidths=0)
        value, low, high = np.transpose([_mean(seeds)[:3] for seeds in row])
        panel.vlines(places, low, high, colour, linewidth=2)
        panel.plot(places, value, color=colour, linewidth=0.8, marker="D", markersize=5)
    panel.set_xticks(range(len(levels)), [f"{level:g}" for level in levels])
    panel.grid(visible=False, axis="x")


def table_of_means(title: str, header: Sequence[str], rows: Rows, *, decimals: int = 3) -> Table:
    cells = [
        [name, *(interval_text(*_mean(seeds)[:3], decimals=decimals) for seeds in row)] for name, row in rows.items()
    ]
    return Table(title, ["variant", *header], cells, "Means over seeds, with 95% intervals.")


def _mean(seeds: pd.Series) -> Estimate:
    return estimate_mean(seeds.dropna().to_numpy(float)) if seeds.count() else Estimate(np.nan)
