"""Why a variant scores as it does: its value estimates, its exploration, and the returns that it expects."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from dqn_lab.analysis.estimates import iqm
from dqn_lab.analysis.figures.canvas import GREY, Canvas, Drawing, panels, steps_axis
from dqn_lab.analysis.figures.learning import common_steps
from dqn_lab.analysis.results import Curve
from dqn_lab.analysis.study import Group

_EXPLORATION = {"train/epsilon": "ε", "train/sigma": "mean |σ|"}


def values(canvas: Canvas) -> Iterator[Drawing]:
    tasks = _having(canvas, "eval/q_start", "eval/q_bias")
    if not tasks:
        return
    figure, axes = panels([env for env in tasks for _ in range(2)], columns=2)
    for groups, left, right in zip(tasks.values(), axes[::2], axes[1::2], strict=True):
        for group in groups:
            results = group.finished("eval/q_start", "eval/q_bias")
            predicted, bias = (
                np.array([result.curves[key].values[-1] for result in results])
                for key in ("eval/q_start", "eval/q_bias")
            )
            left.scatter(predicted - bias, predicted, 16, canvas.styles[group.variant].colour, alpha=0.7, linewidths=0)
            _draw_iqm(canvas, right, group, "eval/q_bias")
        ends = (*left.get_xlim(), *left.get_ylim())
        left.axline((min(ends), min(ends)), slope=1, color=GREY, linewidth=1)
        left.set(xlabel="realised discounted return", ylabel="predicted value", xlim=(min(ends), max(ends)))
        left.set_ylim(min(ends), max(ends))
        right.axhline(0, color=GREY, linewidth=1)
        right.set_ylabel("predicted − realised")
        steps_axis(right)
    canvas.legend(figure, (group.variant for groups in tasks.values() for group in groups))
    caption = (
        "On the left, each final policy's value of the start state against the discounted return that followed: above "
        "the diagonal it overestimates. On the right, the IQM of that gap during training."
    )
    yield Drawing("values", "Predicted and realised value", caption + canvas.lined_remark, figure)


def exploration(canvas: Canvas) -> Iterator[Drawing]:
    by_key = {key: _having(canvas, key) for key in _EXPLORATION}
    cells = [(env, key) for env in canvas.envs for key in _EXPLORATION if env in by_key[key]]
    if not cells:
        return
    figure, axes = panels([env for env, _ in cells], columns=2, size=(4.8, 2.3))
    for (env, key), panel in zip(cells, axes, strict=True):
        for group in reversed(by_key[key][env]):  # the plainest on top
            _draw_iqm(canvas, panel, group, key)
        panel.set(ylabel=_EXPLORATION[key], ylim=(0, None))
        steps_axis(panel)
    canvas.legend(figure, (group.variant for env, key in cells for group in by_key[key][env]))
    caption = "The chance ε of a random action, and the learned noise σ. Variants with one schedule share one line."
    yield Drawing("exploration", "Exploration", caption + canvas.lined_remark, figure)


def distributions(canvas: Canvas) -> Iterator[Drawing]:
    found = [(group, densities) for group in canvas.lined_groups() if (densities := _densities(group))]
    if not found:
        return
    envs = list(dict.fromkeys(group.env for group, _ in found))
    figure, axes = panels(envs)
    for group, densities in found:
        panel, style = axes[envs.index(group.env)], canvas.styles[group.variant]
        # Each seed may have a support of its own.
        returns = np.unique(np.concatenate([atoms for atoms, _ in densities]))
        mean = np.mean([np.interp(returns, *density, left=0, right=0) for density in densities], axis=0)
        for density in densities[:20]:
            panel.plot(*density, color=style.colour, linewidth=0.6, alpha=0.25)
        panel.plot(returns, mean, zorder=3, **style.line)
    for panel in axes:
        panel.set(xlabel="discounted return", ylabel="probability density", ylim=(0, None))
    canvas.legend(figure, (group.variant for group, _ in found))
    caption = (
        "What the final policy expects from its best action in the start state: the mean over seeds, with up to 20 "
        "seeds as thin lines. Returns beyond the support pile up at its edge."
    )
    yield Drawing("distributions", "Learned return distribution", caption + canvas.lined_remark, figure)


def _densities(group: Group) -> list[tuple[np.ndarray, np.ndarray]]:
    learned = filter(None, (result.start_distribution for result in group.finished()))
    return [(atoms, probabilities / np.gradient(atoms)) for atoms, probabilities in learned]


def _having(canvas: Canvas, *keys: str) -> dict[str, list[Group]]:
    tasks: dict[str, list[Group]] = {}
    for group in canvas.lined_groups():
        if group.finished(*keys):
            tasks.setdefault(group.env, []).append(group)
    return tasks


def _draw_iqm(canvas: Canvas, panel: Axes, group: Group, key: str) -> None:
    curves: list[Curve] = [result.curves[key] for result in group.finished(key)]
    steps = common_steps(curves)
    heights = iqm(np.transpose([curve.at(steps) for curve in curves if curve.steps[0] < steps[-1] or len(steps) == 1]))
    panel.plot(steps, heights, marker="o" if len(steps) == 1 else "", **canvas.styles[group.variant].line)
