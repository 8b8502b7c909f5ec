"""Every claim that a study bears on, as parts of its report."""

from dataclasses import dataclass, field
from typing import Any

from dqn_lab.analysis.claims.ablation import ablation
from dqn_lab.analysis.claims.evidence import Evidence, NoVerdictError
from dqn_lab.analysis.claims.exploration import exploration
from dqn_lab.analysis.claims.findings import Case, Finding, overall_verdict
from dqn_lab.analysis.claims.overestimation import overestimation
from dqn_lab.analysis.claims.rare_reward import rare_reward
from dqn_lab.analysis.claims.redundant_actions import redundant_actions
from dqn_lab.analysis.claims.return_distribution import return_distribution
from dqn_lab.analysis.comparison import TOO_FEW, Comparison
from dqn_lab.analysis.figures.canvas import Drawing, Picture, render
from dqn_lab.analysis.figures.gallery import house_style
from dqn_lab.analysis.tables import Table, interval_text, p_text

# Each is named as its experiment is, and gives None for a study that is about something else.
_CLAIMS = (overestimation, redundant_actions, exploration, rare_reward, return_distribution, ablation)


@dataclass(frozen=True)
class Claims:
    answers: dict[str, list[str]] = field(default_factory=dict)  # sentences by heading
    tables: list[Table] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)  # one a finding
    notes: list[str] = field(default_factory=list)


def judge_claims(comparison: Comparison) -> Claims:
    evidence, claims = Evidence.of(comparison), Claims()
    with house_style():
        for examine in _CLAIMS:
            try:
                if case := examine(evidence):
                    _add(claims, examine.__name__, case)
            except NoVerdictError as error:
                claims.notes.append(f"There is no verdict on {examine.__name__}: {error}.")
    return claims


def _add(claims: Claims, name: str, case: Case) -> None:
    told = [_sentence(finding) for finding in case.findings if finding.role != "detail"]
    claims.answers[f"Experiment {name}"] = [*told, f"Verdict on “{case.claim}”: {overall_verdict(case.findings)}."]
    claims.tables.extend(case.tables)
    claims.pictures.append(render(Drawing(f"claim-{name}", f"Experiment {name}", case.caption, case.figure)))
    claims.rows.extend({"experiment": name, **finding._asdict()} for finding in case.findings)


def _sentence(finding: Finding) -> str:
    said = f"{finding.statement}: {finding.verdict}"
    if finding.verdict == TOO_FEW:
        return f"{said}."
    means = f"{interval_text(finding.mean)} against {interval_text(finding.other_mean)}"
    gap = interval_text(finding.difference, finding.ci_low, finding.ci_high)
    return f"{said} ({finding.measure} {means}; difference {gap}, {p_text(finding.p_adjusted)})."
