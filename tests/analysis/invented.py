"""Run folders with chosen scores, written through the product's own config and record."""

import hashlib
import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from dqn_lab.analysis.comparison import compare
from dqn_lab.analysis.study import read_study
from dqn_lab.config.compose import composing, configs_from
from dqn_lab.config.identity import config_digest, config_folder
from dqn_lab.config.saved import config_to_yaml
from dqn_lab.runs.folder import Run
from dqn_lab.runs.record import Record

VARIANTS = ["dqn", "double", "dueling", "noisy", "per", "nstep", "c51", "rainbow"]

_TASK = {"solved_at": 75.0}


def invent(line, finals, *, out="study", first_seed=0, code="c0de", curve=None, **fields):
    """A finished run of the overrides in `line` for each final return. `fields` go into every record.

    `curve` maps the share of training that is done to the share of the final return: by default a straight line.
    """
    base, runs = _composed(line) if isinstance(line, str) else line, []
    seeds = tuple(range(first_seed, first_seed + len(finals)))
    for seed, final in zip(seeds, map(float, finals), strict=True):
        config = replace(base, seed=(seed,))
        run = Run(Path(out) / config_folder(config) / f"seed-{seed}")
        run.path.mkdir(parents=True)
        run.config_path.write_text(config_to_yaml(config), encoding="utf-8")
        lines = _metrics(config, final, curve or (lambda share: share))
        run.metrics_path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        atoms = np.linspace(0, 100, 51)
        masses = np.exp(-(((atoms - final) / 20) ** 2)) + 1e-9
        learned = {"atoms": atoms.tolist(), "probabilities": (masses / masses.sum()).tolist()}
        record = {
            "id": f"{seed}",
            "status": "finished",
            "seed": seed,
            "config_digest": config_digest(config),
            "step": config.train.steps,
            "eval_return": final,
            "start_distribution": learned if config.algo.head == "categorical" else None,
            "weights_sha256": hashlib.sha256(f"{seed} {final}".encode()).hexdigest(),
            "pack": seeds,
            "task": _TASK,
            "command": ["dqn-lab", "train"],
            "created": "2000-01-01T00:00:00+00:00",
            "timings": {"total": 60.0},
            "provenance": {"code": code, "versions": {"torch": "1"}},
        }
        run.write_record(Record(**record | fields))
        runs.append(run)
    return runs


def invent_sweep(out, *, envs=("CartPole-v1", "Acrobot-v1"), seeds=10, lines=("",)):
    """Every variant on every task, each a little better than the one before."""
    source = np.random.default_rng(0)
    for line in lines:
        for place, variant in enumerate(VARIANTS):
            config = _composed(f"algo={variant} {line}")
            for env in envs:
                finals = source.normal(50 + 5 * place, 8, seeds)
                on_task = replace(config, env=replace(config.env, id=env))
                invent(on_task, finals, out=out, curve=lambda share: share ** source.uniform(0.4, 0.8))


def compared(*folders, baseline=None):
    return compare(read_study([Path(folder) for folder in folders or ["study"]]), baseline)


@cache
def _composed(line):
    with composing(line.split()) as composed:
        return configs_from(composed)[0]


def _metrics(config, final, curve):
    """Lines with the keys of a real run's."""
    budget = config.train.steps
    evaluations = {*range(0, budget, config.eval.every or budget), budget} - {0}
    for step in sorted({*range(config.log.every, budget, config.log.every), *evaluations}):
        share = step / budget
        line = {"step": step, "time/elapsed": 60 * share, "time/steps_per_second": budget / 60}
        names = ("return", "episode_length", "episodes", "loss", "q_mean", "updates", "lr")
        line |= {f"train/{name}": final * share / 3 for name in names}
        line |= {"train/sigma": 0.05 - 0.02 * share} if config.network.noisy else {"train/epsilon": 0.01**share}
        if step in evaluations:
            value = final * curve(share)
            line |= {"eval/return": value, "eval/q_start": value * 1.1, "eval/q_bias": value * 0.1}
            line |= {"eval/return_std": 1.0, "eval/episode_length": 10.0, "eval/cut_episodes": 0}
        yield line
