"""What each of Rainbow's parts adds to DQN, and what Rainbow loses without it."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure

from dqn_lab.analysis.claims.evidence import Evidence
from dqn_lab.analysis.claims.findings import Case, Finding, Question, settle
from dqn_lab.analysis.comparison import ALL_TASKS
from dqn_lab.analysis.figures.canvas import GREY, legend_below, panels, variant_styles
from dqn_lab.analysis.scores import METRICS
from dqn_lab.analysis.tables import Table, interval_text

_PARTS = ("double", "dueling", "noisy", "per", "nstep", "c51")
_REMOVALS = tuple(f"rainbow-no-{part}" for part in _PARTS)
_BASELINES = {"rainbow": "dqn"} | dict.fromkeys(_PARTS, "dqn") | dict.fromkeys(_REMOVALS, "rainbow")

_Findings = dict[tuple[str, str, str], Finding]  # by metric, variant and task


def ablation(evidence: Evidence) -> Case | None:
    by_task = evidence.by_task()
    tasks = {env: own for env, own in by_task.items() if all(own.named(name).arms for name in ("dqn", *_BASELINES))}
    if not tasks:
        return None
    scopes = {ALL_TASKS: list(tasks.values())} if len(tasks) > 1 else {}
    scopes |= {env: [own] for env, own in tasks.items()}
    widest = next(iter(scopes))
    cells = list(product(("auc", "final"), _BASELINES, scopes))
    questions = [
        _question(metric, variant, scope, scopes[scope], is_core=(metric, scope) == ("auc", widest))
        for metric, variant, scope in cells
    ]
    findings = dict(zip(cells, settle(questions), strict=True))
    caption = (
        "The change in the normalised mean, where 0 is the worst and 1 the best evaluation of any run on the task. "
        "Each 95% interval stands alone; a marker is filled only if the change survives the correction."
    )
    claim = f"Each of Rainbow's six parts helps DQN, and Rainbow needs each, on {len(tasks)} task(s)"
    tables = [_table(findings, metric, list(scopes)) for metric in METRICS]
    return Case(claim, list(findings.values()), tables, caption, _draw(findings, list(scopes)))


def _question(metric: str, variant: str, scope: str, tasks: list[Evidence], *, is_core: bool) -> Question:
    ours, theirs = (
        [task.one(name).scores(f"{metric}_normalised") for task in tasks] for name in (variant, _BASELINES[variant])
    )
    is_removal = variant in _REMOVALS
    return Question(
        f"{variant} is {'worse' if is_removal else 'better'} than {_BASELINES[variant]} on {scope}",
        f"normalised {METRICS[metric]}",
        ours,
        "below" if is_removal else "above",
        theirs,
        "core" if is_core else "detail",
    )


def _table(findings: _Findings, metric: str, scopes: list[str]) -> Table:
    def cell(finding: Finding) -> str:
        return interval_text(finding.difference, decimals=2) + ("*" if finding.is_decided else " ")

    rows = [
        [f"{variant} − {baseline}", *(cell(findings[metric, variant, scope]) for scope in scopes)]
        for variant, baseline in _BASELINES.items()
    ]
    caption = "A star marks a change that survives the correction."
    return Table(f"Ablation: change in normalised {METRICS[metric]}", ["change", *scopes], rows, caption)


def _draw(findings: _Findings, scopes: list[str]) -> Figure:
    sides = {"DQN plus one part": _PARTS, "Rainbow less one part": _REMOVALS}
    cells = list(product(("auc", "final"), sides))
    figure, axes = panels([side for _, side in cells], size=(4.8, 1.6 + 0.45 * min(len(scopes), 12)))
    styles = variant_styles(scopes)
    shifts = (np.arange(len(scopes)) - (len(scopes) - 1) / 2) * 0.75 / len(scopes)
    for (metric, side), panel in zip(cells, axes, strict=True):
        for (place, variant), (scope, shift) in product(enumerate(sides[side]), zip(scopes, shifts, strict=True)):
            finding, colour = findings[metric, variant, scope], styles[scope].colour
            panel.hlines(place + shift, finding.ci_low, finding.ci_high, colour)
            face = colour if finding.is_decided else "white"
            panel.scatter(finding.difference, place + shift, 20, face, marker="D", edgecolors=colour, zorder=3)
        panel.axvline(0, color=GREY, linewidth=1)
        panel.set_yticks(range(len(_PARTS)), _PARTS)
        panel.set_yticks(np.arange(len(_PARTS)) + 0.5, minor=True)
        panel.grid(visible=False, axis="y")
        panel.grid(visible=True, axis="y", which="minor")
        panel.tick_params(axis="y", which="both", length=0)
        panel.set(xlabel=f"change in normalised {METRICS[metric]}", ylim=(len(_PARTS) - 0.5, -0.5))
    legend_below(figure, styles)
    return figure
