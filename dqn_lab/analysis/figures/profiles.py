"""Performance profiles: the whole distribution of normalised scores."""

from collections.abc import Iterator

import numpy as np

from dqn_lab.analysis.estimates import profile
from dqn_lab.analysis.figures.canvas import Canvas, Drawing, panels
from dqn_lab.analysis.scores import METRICS


def profiles(canvas: Canvas) -> Iterator[Drawing]:
    comparison = canvas.comparison
    found = comparison.overall[comparison.overall["variant"].isin(canvas.lined)]
    by_metric = dict(iter(found.groupby("metric", sort=False)["variant"]))
    scores = comparison.runs[[f"{metric}_normalised" for metric in METRICS]].stack()  # Atari's can pass 0 and 1
    left, right = min(0.0, np.nanmin(scores)) - 0.02, max(1.0, np.nanmax(scores)) + 0.02
    figure, axes = panels([METRICS[str(metric)] for metric in by_metric])
    for (metric, variants), panel in zip(by_metric.items(), axes, strict=True):
        for variant in variants:
            tasks = comparison.scores.normalised(comparison.shared_tasks, variant, str(metric))
            levels = np.unique(np.concatenate([[left, right], *tasks]))
            panel.step(levels, profile(tasks, levels), where="post", **canvas.styles[variant].line)
        panel.set(xlabel="normalised score τ", ylabel="share of runs above τ", xlim=(left, right), ylim=(-0.03, 1.03))
    canvas.legend(figure, found["variant"])
    caption = "A variant whose line is nowhere below another's has at least as many runs above every score."
    yield Drawing("profiles", "Performance profiles", caption + canvas.lined_remark, figure)
