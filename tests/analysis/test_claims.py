"""Each claim's verdict comes out each way, on invented runs of its experiment's own configs."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from analysis.experiments import configs
from analysis.invented import compared, invent
from scipy import stats

from dqn_lab.analysis.claims.ablation import ablation
from dqn_lab.analysis.claims.evidence import Evidence
from dqn_lab.analysis.claims.exploration import exploration
from dqn_lab.analysis.claims.findings import (
    HOLDS,
    MIXED,
    NOT_SHOWN,
    PARTLY,
    REVERSED,
    Question,
    constant,
    overall_verdict,
    settle,
)
from dqn_lab.analysis.claims.overestimation import overestimation
from dqn_lab.analysis.claims.rare_reward import rare_reward
from dqn_lab.analysis.claims.redundant_actions import redundant_actions
from dqn_lab.analysis.claims.return_distribution import return_distribution
from dqn_lab.analysis.claims.verdicts import judge_claims
from dqn_lab.analysis.comparison import TOO_FEW
from dqn_lab.config.identity import variant_label

SEEDS = 8
TWO_TASKS = "seed=0 env=cartpole,acrobot"
EACH_WAY = pytest.mark.parametrize(("sign", "verdict"), [(1, HOLDS), (-1, REVERSED)])


def invent_experiment(name, metrics, line="seed=0", learned=None):
    """`metrics(variant, config, share of training, luck)` gives a line, and `learned(config, luck)` a distribution."""
    for config in configs(name, line):
        config = replace(config, log=replace(config.log, every=config.train.steps))
        for run, luck in zip(invent(config, np.zeros(SEEDS)), np.linspace(-0.01, 0.01, SEEDS), strict=True):
            lines = [
                {"step": round(share * config.train.steps), "eval/return": 0.0}
                | metrics(variant_label(config), config, share, luck)
                for share in np.arange(1, 11) / 10
            ]
            run.metrics_path.write_text("".join(json.dumps(line) + "\n" for line in lines))
            fields = {"eval_return": lines[-1]["eval/return"], "start_distribution": learned and learned(config, luck)}
            run.write_record(run.record().model_copy(update=fields))


def judged(claim):
    findings = claim(Evidence.of(compared())).findings
    return overall_verdict(findings), {finding.statement: finding for finding in findings}


def test_a_question_against_a_constant_is_students_test():
    seeds = pd.Series(np.random.default_rng(0).normal(0.5, 1, 20))
    (finding,) = settle([Question("", "", [seeds], "above", [constant(0.2, like=seeds)])])
    test = stats.ttest_1samp(seeds - 0.2, 0)
    assert (finding.ci_low, finding.ci_high) == pytest.approx(test.confidence_interval(), abs=1e-5)
    assert finding.p_adjusted >= test.pvalue


def test_a_verdict_needs_enough_seeds_and_must_survive_the_other_questions():
    seeds = pd.Series(np.linspace(-1, 1, 20))
    slight, none = (Question("", "", [seeds + gap], "above", [seeds], "core") for gap in (0.5, 0))
    clear, few = slight._replace(ours=[seeds + 9]), slight._replace(ours=[seeds[:2] + 9])
    wrong = clear._replace(expected="below")
    assert settle([slight])[0].verdict == HOLDS
    assert settle([slight, *[none] * 9])[0].verdict == NOT_SHOWN
    for questions, verdict in [
        ([clear, wrong._replace(role="side")], HOLDS),
        ([clear, none], PARTLY),
        ([clear, wrong], MIXED),
        ([wrong, none], NOT_SHOWN),
        ([wrong], REVERSED),
        ([clear, few], TOO_FEW),
    ]:
        assert overall_verdict(settle(questions)) == verdict


@EACH_WAY
def test_overestimation(sign, verdict):
    # C51 is lower than DQN, but further from the truth.
    excess = {"dqn": sign, "double": 1 - sign / 2, "dueling": sign, "c51": -3}

    def metrics(variant, config, share, luck):
        return {"eval/q_start": excess[variant] * config.env.kwargs["noise"] + luck + 50 * (share <= 0.5)}

    invent_experiment("overestimation", metrics)
    overall, findings = judged(overestimation)
    assert overall == verdict
    assert findings["dqn overestimates"].difference == pytest.approx(sign)
    assert findings["dqn overestimates more at noise 1 than at 0"].verdict == verdict
    assert [findings[f"{name} narrows the gap"].verdict for name in ("dueling", "c51")] == [NOT_SHOWN, REVERSED]


@pytest.mark.parametrize(
    ("solved_at", "verdict"),
    [(lambda actions: 0.3 if actions > 2 else 0.6, HOLDS), (lambda _: 0.3, PARTLY), (lambda n: 0.6 * n / 2, REVERSED)],
)
def test_redundant_actions(solved_at, verdict):
    def metrics(variant, config, share, luck):
        due = solved_at(config.env.kwargs["actions"]) if variant == "dueling" else 0.6
        return {"eval/return": 1.0 if share >= due + luck else 0.9}

    invent_experiment("redundant_actions", metrics, "seed=0 env.kwargs.actions=2,40")
    overall, findings = judged(redundant_actions)
    assert overall == verdict
    assert findings["dueling solves sooner than dqn with 40 actions"].other_mean == 13_000


@EACH_WAY
def test_exploration(sign, verdict):
    def metrics(variant, config, share, luck):
        arrives = config.env.kwargs["length"] == 4 or (variant == "noisy") == (sign > 0)
        once = 0.02 if arrives and share == 0.5 else 0.01 + 1e-17
        return {"train/return": once, "train/sigma": 0.1 - sign * share * (0.05 + luck)}

    invent_experiment("exploration", metrics, "seed=0 env.kwargs.length=4,24")
    overall, findings = judged(exploration)
    assert overall == verdict
    assert findings["noisy ends with the better policy, over all lengths"].verdict == NOT_SHOWN


@EACH_WAY
def test_rare_reward(sign, verdict):
    def metrics(variant, config, share, luck):
        alpha, beta = (config.buffer.alpha, config.buffer.beta) if variant == "per" else (0, 1)
        if "Lottery" in config.env.id:
            return {"eval/q_start": 0.1 * (1 + sign * (1 - beta) / 2 + luck)}
        is_learning = share * config.train.steps > config.train.warmup
        return {"eval/q_start": is_learning * 0.9**9 * (0.5 + sign * (alpha + 1 - beta) / 5 + luck)}

    invent_experiment("rare_reward", metrics)
    overall, findings = judged(rare_reward)
    assert [overall, *(finding.verdict for finding in findings.values())] == [verdict] * 6
    assert findings["per at α=0.6 and β=0.4 learns sooner than dqn"].other_mean == pytest.approx(0.5)
    assert findings["per at β=0 values a lottery above dqn"].other_mean == pytest.approx(1)


@pytest.mark.parametrize(("value", "peaks", "verdict"), [(4.05, [1.62, 6.48], HOLDS), (2.2, [5.0, 15.0], REVERSED)])
def test_return_distribution(value, peaks, verdict):
    def learned(config, luck):
        atoms = np.linspace(0, 16, config.algo.atoms)
        masses = stats.norm.pdf(atoms[:, None], peaks, 0.4 + luck).sum(1)
        return {"atoms": atoms.tolist(), "probabilities": (masses / masses.sum()).tolist()}

    invent_experiment("return_distribution", lambda *given: {"eval/q_start": value + given[-1]}, learned=learned)
    overall, findings = judged(return_distribution)
    assert overall == verdict
    if verdict == HOLDS:
        nearer = findings["c51 with 51 atoms is nearer the truth than dqn"]
        assert (nearer.mean, nearer.other_mean) == pytest.approx((0.08, 2.43), abs=0.02)
        assert findings["51 atoms are nearer the truth than 11"].verdict == HOLDS


def test_the_ablation_tests_each_variant_against_its_own_baseline_on_each_task():
    def metrics(variant, config, share, luck):
        worth = {"dqn": 0, "rainbow": 10, "rainbow-no-per": 11, "double": 0}.get(variant, 5)
        if variant == "noisy":
            worth = 6 if config.env.id == "CartPole-v1" else -1
        return {"eval/return": worth + luck}

    invent_experiment("ablation", metrics, TWO_TASKS)
    claims = judge_claims(compared())
    verdicts = {row["statement"]: row["verdict"] for row in claims.rows}
    assert len(claims.rows) == 13 * 3 * 2
    assert {statement: verdict for statement, verdict in verdicts.items() if verdict != HOLDS} == {
        "noisy is better than dqn on Acrobot-v1": REVERSED,
        **{
            f"{statement} on {scope}": verdict
            for statement, verdict in [
                ("double is better than dqn", NOT_SHOWN),
                ("rainbow-no-per is worse than rainbow", REVERSED),
            ]
            for scope in ("all tasks", "Acrobot-v1", "CartPole-v1")
        },
    }
    assert claims.answers["Experiment ablation"][-1].endswith(f"on 2 task(s)”: {MIXED}.")
    assert [picture.name for picture in claims.pictures] == ["claim-ablation"]


def test_a_study_about_something_else_gets_no_claim():
    for algo in ("dqn", "rainbow", "rainbow buffer=uniform"):
        invent(f"algo={algo}", [1, 2, 3])
    invent("env.id=dqn_lab.envs.textbook:Casino-v0 env.clip_rewards=true", [1, 2, 3])
    assert ablation(Evidence.of(compared())) is None
    claims = judge_claims(compared())
    assert (claims.answers, claims.notes) == ({}, [])


def test_a_missing_or_doubled_variant_is_named_in_place_of_a_verdict():
    invent_experiment("overestimation", lambda *_: {"eval/q_start": 1.0}, "seed=0 env.kwargs.noise=1")
    shutil.rmtree(next(Path("study").glob("*/double-*")))
    assert judge_claims(compared()).notes == [
        "There is no verdict on overestimation: it needs a score of double env.kwargs.noise=1."
    ]
    invent(configs("overestimation", "seed=0 env.kwargs.noise=1 algo=dqn train.lr=0.5")[0], [1])
    (note,) = judge_claims(compared()).notes
    assert "it needs one dqn env.kwargs.noise=1, and there are dqn train.lr=0.002 on Casino-v0 and" in note


def test_a_seed_that_diverged_never_solves():
    invent_experiment(
        "redundant_actions", lambda *given: {"eval/return": float(given[2] > 0.1)}, "seed=0 env.kwargs.actions=2,40"
    )
    dueling = configs("redundant_actions", "seed=0 env.kwargs.actions=2,40")[-1]
    invent(dueling, [1], first_seed=SEEDS, status="failed", diverged=True)
    finding = judged(redundant_actions)[1]["dueling solves sooner than dqn with 40 actions"]
    assert finding.mean == pytest.approx((SEEDS * 4_000 + 20_000) / (SEEDS + 1))
