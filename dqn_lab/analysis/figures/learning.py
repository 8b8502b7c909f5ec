"""Learning curves, against steps and against time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dqn_lab.analysis.estimates import Estimate, estimate_iqm
from dqn_lab.analysis.figures.canvas import GREY, Canvas, Drawing, Style, panels, steps_axis
from dqn_lab.analysis.results import Curve
from dqn_lab.analysis.scores import return_range
from dqn_lab.analysis.study import Group

_MOST_POINTS = 60
_RESAMPLES = 400
_CROWD = 4  # variants, above which their bands hide each other
_MOST_TASKS_APART = 6


class Band(NamedTuple):
    group: Group
    steps: np.ndarray
    seconds: np.ndarray | None
    returns: Estimate


def common_steps(curves: list[Curve]) -> np.ndarray:
    """The steps of the sparsest curve that has more than an end, thinned to what a panel can show."""
    steps: np.ndarray = min((curve.steps for curve in curves), key=lambda steps: (len(steps) == 1, len(steps)))
    return steps.take(np.unique(np.linspace(0, len(steps) - 1, _MOST_POINTS).round().astype(int)))


def learning_curves(canvas: Canvas) -> Iterator[Drawing]:
    ranges = {env: return_range(groups) for env, groups in canvas.comparison.study.tasks.items()}
    bands = [band for group in canvas.lined_groups() if (band := _band(group, ranges[group.env][0]))]
    if not bands:
        return
    is_crowded = len({band.group.variant for band in bands}) > _CROWD
    whose = "of the baseline and of the variant that ends highest" if is_crowded else "at each step"
    caption = f"The IQM of the evaluation return across seeds, with the 95% interval {whose}."
    caption += " A dotted line is the task's threshold." + canvas.lined_remark

    figure = _together(canvas, bands, ranges, by_time=False, is_crowded=is_crowded)
    yield Drawing("learning_curves", "Learning curves", caption, figure)
    if is_crowded:
        envs = list(dict.fromkeys(band.group.env for band in bands))
        shown = [band for band in bands if band.group.env in envs[:_MOST_TASKS_APART]]
        caption = f"Each variant's curve and interval alone, over those of {canvas.comparison.baseline} in grey."
        if len(shown) < len(bands):
            caption += f" These are the first {_MOST_TASKS_APART} of {len(envs)} tasks."
        yield Drawing("learning_by_variant", "Variant by variant", caption, _apart(canvas, shown, ranges))
    if timed := [band for band in bands if band.seconds is not None]:
        caption = "The same curves against a seed's share of its pack's time, which depends on the machine's load."
        figure = _together(canvas, timed, ranges, by_time=True, is_crowded=is_crowded)
        yield Drawing("learning_by_time", "Against time", caption, figure)


def _band(group: Group, worst: float) -> Band | None:
    finished = [result for result in group.results if result.status == "finished" and result.curves]
    finished = [result for result in finished if len(result.curves["eval/return"].steps) > 1]
    if not finished:
        return None
    steps = common_steps([result.curves["eval/return"] for result in finished])
    returns = [result.curves["eval/return"].at(steps) for result in finished]
    for result in group.results:
        if result.status == "diverged":
            curve = result.curves.get("eval/return", Curve(np.zeros(1), np.zeros(1)))
            returns.append(np.where(steps <= curve.steps[-1], curve.at(steps), worst))
    timed = (result for result in finished if "time/elapsed" in result.curves)
    seconds = [result.own_seconds(result.curves["time/elapsed"].at(steps)) for result in timed]
    estimate = estimate_iqm([np.transpose(returns)], resamples=_RESAMPLES)
    return Band(group, steps, np.mean(seconds, axis=0) if seconds else None, estimate)


def _together(
    canvas: Canvas, bands: list[Band], ranges: dict[str, tuple[float, float]], *, by_time: bool, is_crowded: bool
) -> Figure:
    envs = list(dict.fromkeys(band.group.env for band in bands))
    figure, axes = panels(envs, size=(5.0, 3.4))
    for env, panel in zip(envs, axes, strict=True):
        of_task = [band for band in bands if band.group.env == env]
        leader = max(of_task, key=lambda band: band.returns.value[-1])
        for band in of_task:
            is_banded = not is_crowded or band is leader or band.group.variant == canvas.comparison.baseline
            _draw(panel, band, canvas.styles[band.group.variant], 0.16 * is_banded, by_time=by_time)
        _frame(panel, of_task[0].group, ranges[env])
        panel.set(ylabel="return", xlabel="seconds a seed", xlim=(0, None))
        if not by_time:
            steps_axis(panel)
    canvas.legend(figure, (band.group.variant for band in bands))
    return figure


def _apart(canvas: Canvas, bands: list[Band], ranges: dict[str, tuple[float, float]]) -> Figure:
    baselines = {band.group.env: band for band in bands if band.group.variant == canvas.comparison.baseline}
    titles = [f"{band.group.env}\n{band.group.variant}" for band in bands]
    figure, axes = panels(titles, columns=4, size=(2.6, 1.7))
    for band, panel in zip(bands, axes, strict=True):
        if (baseline := baselines.get(band.group.env, band)) is not band:
            _draw(panel, baseline, Style("#999999", "-"), 0.15)
        _draw(panel, band, canvas.styles[band.group.variant], 0.25)
        _frame(panel, band.group, ranges[band.group.env])
        steps_axis(panel, "")
        panel.locator_params(nbins=3)
    figure.supxlabel("environment steps", fontsize=9)
    figure.supylabel("return", fontsize=9)
    return figure


def _draw(panel: Axes, band: Band, style: Style, opacity: float, *, by_time: bool = False) -> None:
    across = band.seconds if by_time and band.seconds is not None else band.steps
    if opacity:
        panel.fill_between(across, band.returns.low, band.returns.high, color=style.colour, alpha=opacity, linewidth=0)
    panel.plot(across, band.returns.value, **style.line)


def _frame(panel: Axes, group: Group, returns: tuple[float, float]) -> None:
    """Keep to the returns that were seen: with few seeds, a band reaches far beyond them."""
    worst, best = returns
    room = 0.04 * (best - worst) or 1.0
    panel.set_ylim(worst - room, best + room)
    record = next(result.record for result in group.results if result.record)
    if (threshold := record.task.get("solved_at")) is not None and worst <= threshold <= best:
        panel.axhline(threshold, color=GREY, linestyle=":", linewidth=1)
