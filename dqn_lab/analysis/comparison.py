"""The numbers of a comparison, as data frames."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dqn_lab.analysis.estimates import Estimate, estimate_improvement, estimate_iqm
from dqn_lab.analysis.labels import listed
from dqn_lab.analysis.scores import METRICS, return_range, score_runs
from dqn_lab.analysis.significance import ALPHA, Contrast, compare_with_baseline
from dqn_lab.analysis.study import Study
from dqn_lab.errors import UserError, suggest

ALL_TASKS = "all tasks"
BETTER, WORSE, UNDECIDED, TOO_FEW = "better", "worse", "not distinguishable", "too few seeds"

_VERDICT_COLUMNS = "env variant baseline metric verdict difference ci_low ci_high p_adjusted seeds_needed"


class Scores:
    """The runs that have a score, by task and variant."""

    def __init__(self, runs: pd.DataFrame) -> None:
        self._groups = dict(iter(runs.dropna(subset="final").groupby(["env", "variant"], sort=False)))

    def has(self, env: str, variant: str) -> bool:
        return (env, variant) in self._groups

    def rows(self, env: str, variant: str) -> pd.DataFrame:
        return self._groups[env, variant]

    def of(self, env: str, variant: str, column: str) -> np.ndarray:
        values = self.rows(env, variant)[column].to_numpy(float) if self.has(env, variant) else np.empty(0)
        return np.asarray(values[~np.isnan(values)])

    def normalised(self, envs: list[str], variant: str, metric: str) -> list[np.ndarray]:
        """One array a task, or none at all unless every task has a score."""
        tasks = [self.of(env, variant, f"{metric}_normalised") for env in envs]
        return tasks if all(map(len, tasks)) else []


@dataclass(frozen=True)
class Comparison:
    study: Study
    baseline: str
    variants: list[str]  # the baseline first
    shared_tasks: list[str]  # those that `overall` covers
    scores: Scores
    runs: pd.DataFrame  # a row a run
    summary: pd.DataFrame  # a row for each task and variant
    overall: pd.DataFrame  # a row for each variant and metric
    verdicts: pd.DataFrame  # a row for each task, variant and metric
    notes: list[str]


def compare(study: Study, baseline: str | None = None) -> Comparison:
    runs = score_runs(study)
    if runs["final"].isna().all():
        raise UserError(f"There is nothing to compare: no run has a score ({_tally(runs['status'])}).")
    scores = Scores(runs)
    baseline = _choose_baseline(study, scores, baseline)
    variants = list(dict.fromkeys([baseline, *runs["variant"]]))

    contested = [env for env in study.tasks if sum(scores.has(env, variant) for variant in variants) > 1]
    with_baseline = [env for env in study.tasks if scores.has(env, baseline)]
    shared_tasks = [env for env in with_baseline if env in contested] or with_baseline
    everywhere = [variant for variant in variants if all(scores.has(env, variant) for env in shared_tasks)]

    notes = list(_absences(runs))
    if without := [env for env in study.tasks if env not in with_baseline]:
        notes.append(f"The baseline {baseline} has no score on {listed(without)}, so there are no verdicts there.")
    if len(shared_tasks) > 1 and (partial := [variant for variant in variants if variant not in everywhere]):
        notes.append(f"Left out across tasks, for lack of a score on each: {listed(partial)}.")
    return Comparison(
        study=study,
        baseline=baseline,
        variants=variants,
        shared_tasks=shared_tasks,
        scores=scores,
        runs=runs,
        summary=pd.DataFrame(_summarise(runs, scores, variants)),
        overall=pd.DataFrame(_aggregate(scores, shared_tasks, everywhere)),
        verdicts=pd.DataFrame(_judge(study, scores, shared_tasks, variants), columns=_VERDICT_COLUMNS.split()),
        notes=notes + study.notes,
    )


def _choose_baseline(study: Study, scores: Scores, name: str | None) -> str:
    """Unless named: Rainbow among its ablations, else the plainest variant. Never one picked by its scores."""
    groups = [group for group in study.groups if scores.has(group.env, group.variant)]
    tasks_of = Counter(group.variant for group in groups)
    if name is None:
        is_ablation = any(group.label.name.startswith("rainbow-no-") for group in groups)
        sign = -1 if is_ablation else 1
        return min(groups, key=lambda group: (-tasks_of[group.variant], sign * sum(group.switches.values()))).variant
    words = set(name.lower().split())
    matches = [variant for variant in tasks_of if variant == name]
    matches = matches or [variant for variant in tasks_of if words <= set(variant.lower().split())]
    if len(matches) > 1:
        raise UserError(f"--baseline {name} could be {listed(map(repr, matches))}. Give one of them, in quotes.")
    if not matches:
        known = listed(map(repr, tasks_of), most=20)
        raise UserError(f"--baseline {name} is no variant with a score.{suggest(name, tasks_of)} They are {known}.")
    return matches[0]


def _summarise(runs: pd.DataFrame, scores: Scores, variants: list[str]) -> Iterator[dict[str, Any]]:
    for env, task_runs in runs.groupby("env", sort=False):
        statuses = dict(iter(task_runs.groupby("variant")["status"]))
        for variant in (variant for variant in variants if variant in statuses):
            finals, areas, steps, seconds = (
                scores.of(str(env), variant, column) for column in ("final", "auc", "steps_to_threshold", "seconds")
            )
            final, area = (estimate_iqm([values]) if len(values) else Estimate(np.nan) for values in (finals, areas))
            yield {
                "env": env,
                "variant": variant,
                "n": len(finals),
                "diverged": (statuses[variant] == "diverged").sum(),
                "missing": len(statuses[variant]) - len(finals),
                "iqm": final.value,
                "ci_low": final.low,
                "ci_high": final.high,
                "bootstrap_low": final.bootstrap_low,
                "bootstrap_high": final.bootstrap_high,
                "mean": finals.mean() if len(finals) else np.nan,
                "auc": area.value,
                "auc_ci_low": area.low,
                "auc_ci_high": area.high,
                "solved": np.isfinite(steps).sum() if len(steps) else np.nan,
                "steps_to_threshold": np.median(steps) if len(steps) else np.nan,
                "seconds": seconds.mean() if len(seconds) else np.nan,
            }


def _aggregate(scores: Scores, envs: list[str], variants: list[str]) -> Iterator[dict[str, Any]]:
    for metric in METRICS:
        baseline_tasks = scores.normalised(envs, variants[0], metric)
        for variant in variants:
            if tasks := scores.normalised(envs, variant, metric):
                is_rival = baseline_tasks and variant != variants[0]
                chance = estimate_improvement(tasks, baseline_tasks) if is_rival else Estimate(np.nan)
                names = ("iqm", "ci_low", "ci_high", "bootstrap_low", "bootstrap_high")
                row = {"variant": variant, "metric": metric, **dict(zip(names, estimate_iqm(tasks), strict=True))}
                yield row | {
                    "improvement": chance.value,
                    "improvement_low": chance.low,
                    "improvement_high": chance.high,
                }


def _judge(study: Study, scores: Scores, envs: list[str], variants: list[str]) -> Iterator[tuple[Any, ...]]:
    baseline, columns = variants[0], [f"{metric}_normalised" for metric in METRICS]
    by_task = {
        env: {name: scores.rows(env, name)[columns].to_numpy() for name in variants if scores.has(env, name)}
        for env in envs
    }
    contrasts = [Contrast(variant, (env,)) for env in envs for variant in by_task[env] if variant != baseline]
    if len(envs) > 1:
        everywhere = (variant for variant in variants[1:] if all(variant in by_task[env] for env in envs))
        contrasts += [Contrast(variant, tuple(envs)) for variant in everywhere]
    if not contrasts:
        return
    tests = np.stack(compare_with_baseline(by_task, baseline, contrasts), axis=-1)
    units = {env: np.ptp(return_range(groups)) for env, groups in study.tasks.items()} | {ALL_TASKS: 1.0}
    for (variant, tasks), by_metric in zip(contrasts, tests, strict=True):
        env = tasks[0] if len(tasks) == 1 else ALL_TASKS
        for metric, (difference, reach, p_adjusted, needed) in zip(METRICS, by_metric, strict=True):
            if np.isnan(difference):
                continue
            verdict = TOO_FEW if np.isnan(p_adjusted) else UNDECIDED
            if p_adjusted <= ALPHA:
                verdict, needed = BETTER if difference > 0 else WORSE, np.nan
            gaps = (units[env] * np.array([difference, difference - reach, difference + reach]).round(12)).tolist()
            yield env, variant, baseline, metric, verdict, *gaps, p_adjusted, needed


def _absences(runs: pd.DataFrame) -> Iterator[str]:
    has_score = runs["final"].notna()
    if diverged := (has_score & (runs["status"] == "diverged")).sum():
        yield f"{diverged} seed(s) diverged. Each takes the worst return that any evaluation had on its task."
    if not has_score.all():
        yield f"{(~has_score).sum()} run(s) are missing from the scores: {_tally(runs['status'][~has_score])}."
    if without_area := (has_score & runs["auc"].isna()).sum():
        yield f"{without_area} run(s) have no area under the curve, which takes two evaluations. See eval.every."


def _tally(statuses: "pd.Series[str]") -> str:
    return listed(f"{count} {status}" for status, count in sorted(Counter(statuses).items()))
