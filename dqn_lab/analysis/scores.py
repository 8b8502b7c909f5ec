"""Each seed's scores, as one data frame."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dqn_lab.analysis.atari import random_and_human
from dqn_lab.analysis.results import Curve, Result
from dqn_lab.analysis.study import Group, Study

METRICS = {"final": "final return", "auc": "area under the curve"}


def score_runs(study: Study) -> pd.DataFrame:
    """One row a run. A missing run has no scores, and a diverged one has its task's worst."""
    return pd.concat([_score_task(groups) for groups in study.tasks.values()], ignore_index=True)


def return_range(groups: list[Group]) -> tuple[float, float]:
    """The worst and the best evaluation that any run had on a task, at any step."""
    results = [result for group in groups for result in group.results if result.counts]
    seen = [result.curves["eval/return"].values for result in results if "eval/return" in result.curves]
    finals = np.array([_final(result) for result in results if result.status == "finished"])
    returns = np.concatenate([finals, *seen])
    return (returns.min(), returns.max()) if returns.size else (np.nan, np.nan)


def human_scale(groups: list[Group]) -> tuple[float, float] | None:
    """For an Atari game, the scores that normalise to 0 and 1: a random player's and a human's."""
    return random_and_human(groups[0].results[0].config.env.id)


def _score_task(groups: list[Group]) -> pd.DataFrame:
    frame = pd.DataFrame(_rows(groups, _shared_steps(groups), return_range(groups)[0]))
    zero, one = human_scale(groups) or return_range(groups)
    for metric in METRICS:
        frame[f"{metric}_normalised"] = (frame[metric] - zero) / ((one - zero) or 1.0)
    frame["path"] = frame.pop("path")
    return frame


def _rows(groups: list[Group], steps: np.ndarray | None, worst: float) -> Iterator[dict[str, Any]]:
    for group in groups:
        for result in group.results:
            row = {"env": group.env, "variant": group.variant, "seed": result.seed, "status": result.status}
            scores = dict.fromkeys(("final", "auc", "steps_to_threshold", "seconds"), np.nan)
            threshold = result.record.task.get("solved_at") if result.record else None
            if result.status == "diverged":
                scores |= {"final": worst, "auc": np.nan if steps is None else worst}
                scores["steps_to_threshold"] = np.nan if threshold is None else np.inf
            elif result.record and result.status == "finished":
                scores["final"] = _final(result)
                scores["seconds"] = result.own_seconds(result.record.timings.get("total", np.nan))
                curve = result.curves.get("eval/return")
                if curve and steps is not None and _covers(curve, steps[-1]):
                    scores["auc"] = _mean_height(curve, steps)
                if curve and threshold is not None:
                    scores["steps_to_threshold"] = curve.steps[curve.values >= threshold].min(initial=np.inf)
            yield row | scores | {"path": str(result.run.path)}


def _final(result: Result) -> float:
    assert result.record
    assert result.record.eval_return is not None
    return result.record.eval_return


def _shared_steps(groups: list[Group]) -> np.ndarray | None:
    """The sparsest run's evaluation steps within the shortest budget: evaluating more often must not change an area."""
    finished = [result for group in groups for result in group.results if result.status == "finished"]
    curves = [result.curves["eval/return"] for result in finished if "eval/return" in result.curves]
    end = min((curve.steps[-1] for curve in curves if len(curve.steps) > 1), default=0.0)
    grids = [np.append(curve.steps[curve.steps < end], end) for curve in curves if _covers(curve, end)]
    return min(grids, key=len, default=None)


def _covers(curve: Curve, end: float) -> bool:
    return bool(curve.steps[0] < end <= curve.steps[-1])


def _mean_height(curve: Curve, steps: np.ndarray) -> float:
    """The area from the first evaluation to the last, over its width: in units of return."""
    heights = curve.at(steps)
    area = np.trapezoid(heights, steps) / (steps[-1] - steps[0])
    return float(np.clip(area, heights.min(), heights.max()))  # so that rounding cannot break a tie at the ceiling
