"""The comparison in a few sentences."""

from collections.abc import Iterator

import pandas as pd

from dqn_lab.analysis.comparison import ALL_TASKS, BETTER, TOO_FEW, UNDECIDED, WORSE, Comparison
from dqn_lab.analysis.labels import listed
from dqn_lab.analysis.scores import METRICS
from dqn_lab.analysis.significance import FEWEST_SEEDS
from dqn_lab.analysis.tables import gap_text, interval_text


def answer(comparison: Comparison) -> dict[str, list[str]]:
    """Sentences by heading: across the tasks first, then for each."""
    answers = {}
    overall = comparison.overall.query("metric == 'final'")
    if len(comparison.shared_tasks) > 1 and len(overall) > 1:
        sentences = [_leader(overall, "normalised IQM"), *_verdicts(comparison, ALL_TASKS)]
        answers[f"Across {len(comparison.shared_tasks)} tasks"] = sentences
    for env, rows in comparison.summary.query("n > 0").groupby("env", sort=False):
        answers[str(env)] = [_leader(rows, "IQM"), *_verdicts(comparison, str(env))]
    return answers


def _leader(rows: pd.DataFrame, measure: str) -> str:
    leaders = rows[rows["iqm"] == rows["iqm"].max()]
    value, low, high = leaders.iloc[0][["iqm", "ci_low", "ci_high"]]
    if len(leaders) > 1:
        return f"{listed(leaders['variant'])} tie for the highest final return: {measure} {interval_text(value)}."
    claim = "has the highest final return" if len(rows) > 1 else "is the only variant with a final return"
    return f"{leaders['variant'].iloc[0]} {claim}: {measure} {interval_text(value, low, high)}."


def _verdicts(comparison: Comparison, env: str) -> Iterator[str]:
    baseline, verdicts = comparison.baseline, comparison.verdicts
    for metric, rows in verdicts[verdicts["env"] == env].groupby("metric", sort=False):
        found = dict(iter(rows.sort_values("difference", ascending=False, kind="stable").groupby("verdict")))
        clauses = [
            f"{_are(_with_gaps(found[word]))} {word} than {baseline}" for word in (BETTER, WORSE) if word in found
        ]
        if UNDECIDED in found:
            variants = found[UNDECIDED]["variant"].tolist()
            if TOO_FEW in found or len(variants) <= 2:
                clauses.append(f"{_are(variants)} {UNDECIDED} from {baseline}")
            else:
                clauses.append(
                    f"the rest are {UNDECIDED}" if clauses else f"no variant is distinguishable from {baseline}"
                )
        if TOO_FEW in found:
            variants = found[TOO_FEW]["variant"].tolist()
            clauses.append(f"{_are(variants)} not tested, which takes {FEWEST_SEEDS} seeds on each side")
        yield f"By {METRICS[str(metric)]}, {'; '.join(clauses)}."


def _with_gaps(rows: pd.DataFrame) -> list[str]:
    return [f"{variant} ({gap_text(gap)})" for variant, gap in zip(rows["variant"], rows["difference"], strict=True)]


def _are(variants: list[str]) -> str:
    return f"{listed(variants)} {'is' if len(variants) == 1 else 'are'}"
