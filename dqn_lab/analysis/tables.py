"""The comparison's tables, as plain text in cells."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from dqn_lab.analysis.comparison import ALL_TASKS, UNDECIDED, Comparison
from dqn_lab.analysis.labels import differing_keys, show
from dqn_lab.analysis.scores import METRICS, human_scale, return_range

NOTHING = "–"
_MOST_SEEDS = 1000  # beyond which an estimate of the seeds needed says only that the gap is tiny


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    caption: str = ""
    is_numeric: bool = True  # but for the first column


def result_tables(comparison: Comparison) -> list[Table]:
    """Across the tasks, then each: its scores, and its verdicts."""
    tables = [_overall(comparison), _verdicts(comparison, ALL_TASKS)]
    for env in comparison.study.tasks:
        tables += [_summary(comparison, env), _verdicts(comparison, env)]
    return [table for table in tables if table.rows]


def difference_tables(comparison: Comparison) -> Iterator[Table]:
    """For each task, the settings on which its variants disagree."""
    for env, groups in comparison.study.tasks.items():
        if keys := differing_keys([group.settings for group in groups], where_used=True):
            rows = [
                [group.variant, *(show(group.settings[key]) if key in group.settings else NOTHING for key in keys)]
                for group in groups
            ]
            yield Table(env, ["variant", *keys], rows, is_numeric=False)


def _summary(comparison: Comparison, env: str) -> Table:
    header = ["variant", "seeds", "final IQM [95%]", "mean", "AUC", "steps to solve", "s/seed"]
    rows = [
        [
            row["variant"],
            ", ".join([str(row["n"]), *(f"{row[kind]} {kind}" for kind in ("diverged", "missing") if row[kind])]),
            interval_text(row["iqm"], row["ci_low"], row["ci_high"]),
            interval_text(row["mean"]),
            interval_text(row["auc"]),
            _solving(row),
            interval_text(row["seconds"]),
        ]
        for row in comparison.summary[comparison.summary["env"] == env].to_dict("records")
    ]
    return Table(env, header, rows)


def _solving(row: dict[Any, Any]) -> str:
    if math.isnan(row["solved"]):
        return NOTHING
    steps = f"{row['steps_to_threshold']:,.0f}" if math.isfinite(row["steps_to_threshold"]) else NOTHING
    return f"{steps} ({row['solved']:.0f}/{row['n']})"


def _overall(comparison: Comparison) -> Table:
    envs, header, cells = comparison.shared_tasks, ["variant"], dict[str, list[str]]()
    variants = list(dict.fromkeys(comparison.overall["variant"]))
    for metric, found in comparison.overall.groupby("metric", sort=False):
        name = "AUC" if metric == "auc" else str(metric)
        header += [f"{name} IQM [95%]", f"{name} P(better)"]
        for variant, row in found.set_index("variant").reindex(variants).iterrows():
            cells.setdefault(str(variant), []).extend(
                interval_text(*row[columns], decimals=2)
                for columns in (["iqm", "ci_low", "ci_high"], ["improvement", "improvement_low", "improvement_high"])
            )
    caption = f"{_scales(comparison)} P(better) is the chance that a seed beats a seed of {comparison.baseline}."
    rows = [[variant, *row] for variant, row in cells.items()] if len(envs) > 1 or len(cells) > 1 else []
    return Table(f"Normalised, across {len(envs)} tasks" if len(envs) > 1 else "Normalised", header, rows, caption)


def _scales(comparison: Comparison) -> str:
    by_meaning = defaultdict(list)
    for env in comparison.shared_tasks:
        groups = comparison.study.tasks[env]
        human = human_scale(groups)
        meaning = (
            "a random player's and 1 a human's score" if human else "the worst and 1 the best evaluation of any run"
        )
        by_meaning[meaning].append(f"{env}: {' to '.join(map(interval_text, human or return_range(groups)))}")
    return " ".join(f"0 is {meaning} on the task ({'; '.join(tasks)})." for meaning, tasks in by_meaning.items())


def _verdicts(comparison: Comparison, env: str) -> Table:
    found = comparison.verdicts[comparison.verdicts["env"] == env]
    cells = {(row["variant"], row["metric"]): _verdict_text(row) for row in found.to_dict("records")}
    metrics = [metric for metric in METRICS if metric in set(found["metric"])]
    rows = [
        [variant, *(cells.get((variant, metric), NOTHING) for metric in metrics)]
        for variant in dict.fromkeys(found["variant"])
    ]
    title = f"{'Across tasks' if env == ALL_TASKS else env}: verdicts against {comparison.baseline}"
    return Table(title, ["variant", *(METRICS[metric] for metric in metrics)], rows, is_numeric=False)


def _verdict_text(row: dict[Any, Any]) -> str:
    details = [gap_text(row["difference"])]
    if math.isinf(row["seeds_needed"]):
        details = ["a tie"]
    elif row["verdict"] == UNDECIDED:
        needed = float(f"{row['seeds_needed']:.2g}")
        details.append(f"needs >{_MOST_SEEDS:,} seeds" if needed > _MOST_SEEDS else f"needs ~{needed:,.0f} seeds")
    elif not math.isnan(row["p_adjusted"]):
        details.append(p_text(row["p_adjusted"]))
    return f"{row['verdict']} ({', '.join(details)})"


def p_text(p_value: float) -> str:
    return "p<0.001" if p_value < 0.001 else f"p={p_value:.3f}"


def gap_text(difference: float) -> str:
    return "+" * (difference > 0) + interval_text(difference)


def interval_text(value: float, low: float = np.nan, high: float = np.nan, *, decimals: int | None = None) -> str:
    """`12.3 [10.1, 14.0]`, by default to three figures of the largest."""
    if math.isnan(value):
        return NOTHING
    if decimals is None:
        size = np.nanmax(np.abs([value, low, high]))
        decimals = min(max(2 - math.floor(math.log10(size)), 0), 8) if size else 0
    value_text, low_text, high_text = (f"{number:z.{decimals}f}" for number in (value, low, high))
    return value_text if math.isnan(low) else f"{value_text} [{low_text}, {high_text}]"
