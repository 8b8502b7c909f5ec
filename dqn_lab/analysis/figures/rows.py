"""Figures with a row for each variant: intervals, the aggregate across tasks, and the ablation."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dqn_lab.analysis.comparison import BETTER, WORSE
from dqn_lab.analysis.figures.canvas import GREY, Canvas, Drawing, panels, text_size, wrapped
from dqn_lab.analysis.labels import differing_keys
from dqn_lab.analysis.scores import METRICS

_SUMMARY_COLUMNS = {"final": ["iqm", "ci_low", "ci_high"], "auc": ["auc", "auc_ci_low", "auc_ci_high"]}


class _Rows:
    """Panels whose rows are the same variants, named in the first column."""

    def __init__(self, canvas: Canvas, variants: list[str], titles: list[str], columns: int) -> None:
        self.variants = variants
        self.colours = np.array([canvas.styles[variant].colour for variant in variants])
        labels = [wrapped(variant, 36) for variant in variants]
        width, height = text_size(labels)
        size = (4.2, 0.9 + len(variants) * (height + (0.11 if len(variants) < 30 else 0.0)))
        self.figure: Figure
        self.figure, self.axes = panels(titles, columns=columns, size=size, margin=width)
        for place, panel in enumerate(self.axes):
            panel.set_ylim(len(variants) - 0.4, -0.6)
            named = [] if place % columns else labels
            panel.set_yticks(range(len(named)), named)
            panel.tick_params(axis="y", length=0)
            panel.grid(visible=False, axis="y")

    def intervals(self, panel: Axes, frame: pd.DataFrame, columns: list[str], filled: set[str] | None = None) -> None:
        """`columns` name the value and the interval's ends."""
        value, low, high = frame.set_index("variant").reindex(self.variants)[columns].to_numpy(float).T
        places = np.arange(len(self.variants))
        panel.hlines(places, low, high, self.colours.tolist(), linewidth=2)
        faces = (
            self.colours if filled is None else np.where(np.isin(self.variants, list(filled)), self.colours, "white")
        )
        panel.scatter(value, places, 30, faces.tolist(), marker="D", edgecolors=self.colours.tolist(), zorder=3)


def intervals(canvas: Canvas) -> Iterator[Drawing]:
    comparison = canvas.comparison
    metrics = [metric for metric in METRICS if comparison.runs[metric].notna().any()]
    cells = [(env, metric) for env in canvas.envs for metric in metrics]
    rows = _Rows(canvas, comparison.variants, [env for env, _ in cells], columns=2)
    for (env, metric), panel in zip(cells, rows.axes, strict=True):
        seeds = [comparison.scores.of(env, variant, metric) for variant in rows.variants]
        # Seeds sit under their interval, fanned out so that equal scores stay countable.
        places = [place + np.linspace(0.18, 0.5, len(scores)) for place, scores in enumerate(seeds)]
        colours = rows.colours.repeat(list(map(len, seeds))).tolist()
        panel.scatter(np.concatenate(seeds), np.concatenate(places), 10, colours, alpha=0.55, linewidths=0)
        rows.intervals(panel, comparison.summary[comparison.summary["env"] == env], _SUMMARY_COLUMNS[metric])
        panel.set_xlabel(METRICS[metric])
    caption = "The IQM with its 95% interval, and each seed as a dot below it."
    yield Drawing("intervals", "Every seed", caption, rows.figure)


def overall(canvas: Canvas) -> Iterator[Drawing]:
    comparison = canvas.comparison
    variants = list(dict.fromkeys(comparison.overall["variant"]))
    if len(variants) < 2:
        return
    by_metric = dict(iter(comparison.overall.groupby("metric", sort=False)))
    rows = _Rows(canvas, variants, [METRICS[str(metric)] for metric in by_metric for _ in range(2)], columns=2)
    for frame, left, right in zip(by_metric.values(), rows.axes[::2], rows.axes[1::2], strict=True):
        rows.intervals(left, frame, ["iqm", "ci_low", "ci_high"])
        left.set_xlabel("normalised IQM")
        rows.intervals(right, frame, ["improvement", "improvement_low", "improvement_high"])
        right.axvline(0.5, color=GREY, linewidth=1)
        right.set(xlabel="probability of improvement", xlim=(-0.03, 1.03))
    caption = (
        "0 is the worst and 1 the best evaluation of any run on the task. On the right, the chance that a seed beats "
        f"a seed of {comparison.baseline}. The 95% intervals resample seeds within each task."
    )
    title = "Across tasks" if len(comparison.shared_tasks) > 1 else "Probability of improvement"
    yield Drawing("overall", title, caption, rows.figure)


def ablation(canvas: Canvas) -> Iterator[Drawing]:
    comparison, verdicts = canvas.comparison, canvas.comparison.verdicts
    variants = list(dict.fromkeys([comparison.baseline, *verdicts["variant"]]))
    switches = {group.variant: group.switches for group in comparison.study.groups}
    names = differing_keys([switches[variant] for variant in variants])
    if not names:
        return
    metrics, envs = list(dict.fromkeys(verdicts["metric"])), list(dict.fromkeys(verdicts["env"]))
    titles = [title for env in envs for title in ("", *[env] * len(metrics))]
    rows = _Rows(canvas, variants, titles, columns=1 + len(metrics))
    if grid := rows.axes[0].get_gridspec():
        grid.set_width_ratios([0.12 * len(names), *[1] * len(metrics)])
    axes = iter(rows.axes)
    for env in envs:
        _draw_switches(next(axes), rows, names, np.array([[switches[row][name] for name in names] for row in variants]))
        for metric, panel in zip(metrics, axes, strict=False):
            frame = verdicts[(verdicts["env"] == env) & (verdicts["metric"] == metric)]
            decided = set(frame["variant"][frame["verdict"].isin([BETTER, WORSE])])
            rows.intervals(panel, frame, ["difference", "ci_low", "ci_high"], decided)
            panel.axvline(0, color=GREY, linewidth=1)
            panel.set_xlabel(f"change in {METRICS[metric]}")
    caption = (
        f"Which ideas each variant has, and how far its mean lies from that of {comparison.baseline}. Each 95% "
        "interval stands alone; a marker is filled only if the difference survives the correction for all the tests."
    )
    yield Drawing("ablation", "Ablation", caption, rows.figure)


def _draw_switches(panel: Axes, rows: _Rows, names: list[str], is_on: np.ndarray) -> None:
    places, columns = np.indices(is_on.shape).reshape(2, -1)
    panel.scatter(columns, places, 45, np.where(is_on, rows.colours[:, None], "#e8e8e8").ravel().tolist())
    panel.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    panel.set_xlim(-0.6, len(names) - 0.4)
    panel.grid(visible=False)
    panel.spines[:].set_visible(False)
