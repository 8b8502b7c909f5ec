"""Scores against each number that was swept."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import offset_copy

from dqn_lab.analysis.figures.canvas import GREY, Canvas, Drawing, panels
from dqn_lab.analysis.labels import Label, is_number, show
from dqn_lab.analysis.study import Group

_MOST_PANELS = 24
_MOST_TICKS = 5


def sensitivity(canvas: Canvas) -> Iterator[Drawing]:
    comparison = canvas.comparison
    groups = [group for group in comparison.study.groups if comparison.scores.has(group.env, group.variant)]
    # The name `nstep` tells 1 from 3, so a swept number need not be in every label of its series.
    swept = sorted({key for group in groups for key, value in group.label.details.items() if is_number(value)})
    for key in swept:
        alike = defaultdict(list)
        for group in groups:
            if is_number(group.settings.get(key)):
                alike[group.env, show(group.settings | {key: None})].append(group)
        series = [sorted(found, key=lambda group: group.settings[key]) for found in alike.values() if len(found) > 1]
        if not series:
            continue
        shown = series[:_MOST_PANELS]
        figure, axes = panels([_title(members[-1], key) for members in shown], size=(4.8, 2.6))
        first_of_task: dict[str, Axes] = {}
        for members, panel in zip(shown, axes, strict=True):
            if (first := first_of_task.setdefault(members[0].env, panel)) is not panel:
                panel.sharey(first)
            _draw(canvas, panel, members, key)
        caption = "The IQM of the final return with its 95% interval, and each seed as a dot beside it."
        if len(shown) < len(series):
            caption += f" These are the first {len(shown)} of {len(series)} such series."
        yield Drawing(f"sensitivity-{re.sub(r'[^a-z0-9]+', '_', key)}", f"Sensitivity to {key}", caption, figure)


def _title(group: Group, key: str) -> str:
    others = {name: value for name, value in group.label.details.items() if name != key}
    return f"{group.env}\n{Label(group.label.name, others)}"


def _draw(canvas: Canvas, panel: Axes, members: list[Group], key: str) -> None:
    values = np.array([group.settings[key] for group in members], float)
    summary = canvas.comparison.summary.set_index(["env", "variant"])
    rows = summary.loc[[(group.env, group.variant) for group in members]]
    colours = [canvas.styles[group.variant].colour for group in members]
    seeds = [canvas.comparison.scores.of(group.env, group.variant, "final") for group in members]

    panel.plot(values, rows["iqm"], color="#aaaaaa", linewidth=1)
    beside = offset_copy(panel.transData, panel.get_figure(root=True), x=0.08)
    places, scores = values.repeat(list(map(len, seeds))), np.concatenate(seeds)
    panel.plot(places, scores, ".", color=GREY, markersize=4, alpha=0.6, transform=beside)
    panel.update_datalim(np.column_stack([places, scores]))  # a shifted line does not move the limits
    panel.vlines(values, rows["ci_low"], rows["ci_high"], colours, linewidth=2)
    panel.scatter(values, rows["iqm"], 30, colours, marker="D", zorder=3)
    is_logarithmic = values[0] > 0 and values[-1] >= 10 * values[0]
    if is_logarithmic:
        panel.set_xscale("log")
        panel.minorticks_off()
    ticks = values[_spread_out(np.log(values) if is_logarithmic else values)]
    panel.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    panel.set(xlabel=key, ylabel="final return")


def _spread_out(places: np.ndarray) -> list[int]:
    """Which of the rising places are far enough apart to label."""
    kept = [0]
    for index, place in enumerate(places):
        if place - places[kept[-1]] >= np.ptp(places) / _MOST_TICKS:
            kept.append(index)
    return kept
