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
    figure, axes = panels([METRICS[str(metric)] for metric in by_metric])
    for (metric, variants), panel in zip(by_metric.items(), axes, strict=True):
        for variant in variants:
            tasks = comparison.scores.normalised(comparison.shared_tasks, variant, str(metric))
            levels = np.unique(np.concatenate([[-0.02, 1.0], *tasks]))
            panel.step(levels, profile(tasks, levels), where="post", **canvas.styles[variant].line)
        panel.set(xlabel="normalised score τ", ylabel="share of runs above τ", xlim=(-0.02, 1.02), ylim=(-0.03, 1.03))
    canvas.legend(figure, found["variant"])
    caption = "A variant whose line is nowhere below another's has at least as many runs above every score."
    yield Drawing("profiles", "Performance profiles", caption + canvas.lined_remark, figure)
