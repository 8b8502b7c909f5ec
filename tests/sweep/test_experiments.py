import json
import sys
from collections import Counter
from importlib.resources import files
from pathlib import Path

import pytest
import yaml
from analysis.experiments import SMALL_EXPERIMENTS, configs

from dqn_lab.analysis.labels import _flat, split_settings
from dqn_lab.cli import resume, train
from dqn_lab.config.identity import learning_settings, variant_label

PARTS = ["double", "dueling", "noisy", "per", "nstep", "c51"]
ABLATIONS = ["dqn", "rainbow", *PARTS, *(f"rainbow-no-{part}" for part in PARTS)]


def written(name):
    return yaml.safe_load((files("dqn_lab.conf") / f"experiment/{name}.yaml").read_text(encoding="utf-8"))


def test_the_ablation_has_twenty_seeds_of_each_variant_on_the_four_tasks():
    tasks = ["CartPole-v1", "Acrobot-v1", "MountainCar-v0", "LunarLander-v3"]
    runs = Counter((config.env.id, variant_label(config)) for config in configs("ablation", ""))
    assert runs == {(task, variant): 20 for task in tasks for variant in ABLATIONS}


@pytest.mark.parametrize(("line", "task"), [("env.id=FrozenLake-v1", "FrozenLake-v1"), ("env=acrobot", "Acrobot-v1")])
def test_the_ablation_runs_on_the_task_that_the_command_names(line, task):
    runs = [(config.env.id, variant_label(config)) for config in configs("ablation", f"seed=0 {line}")]
    assert sorted(runs) == sorted((task, variant) for variant in ABLATIONS)


@pytest.mark.parametrize("name", SMALL_EXPERIMENTS)
def test_a_small_experiment_pins_the_settings_that_it_uses(name):
    pinned = dict(_flat(written(name)))
    assert pinned["hydra.sweeper.params.seed"] == "range(20)"
    switches = {"algo.double", "algo.head", "algo.n_step", "algo.munchausen", "algo.epsilon.zipf"}
    switches |= {"network.dueling", "network.noisy", "buffer.sampler"}
    beside_the_point = {"env.stack", "env.clip_rewards", "env.atari.life_loss", "train.earlier_budgets"}
    beside_the_point |= {"eval.max_steps"}
    for config in configs(name):
        used = split_settings(config)[1].keys() & dict(_flat(learning_settings(config, exclude_defaults=True)))
        assert used - pinned.keys() - switches - beside_the_point == set()


def test_an_experiment_ends_in_a_verdict_that_resume_gives_again(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["dqn-lab"])
    monkeypatch.setattr("dqn_lab.analysis.report.draw_figures", lambda _: [])  # the others are slow, and tested apart
    tiny = "seed=0 train.steps=480 algo.atoms=11 wandb.mode=disabled launch.workers=1"
    assert train.main(f"+experiment=return_distribution {tiny} out=study".split()) == 0
    assert "all that DQN sees”: too few seeds." in capsys.readouterr().out

    assert resume.main(["study", "seed=range(3)", "launch.workers=1"]) == 0
    printed = capsys.readouterr().out
    verdict = "all that DQN sees”: not shown."  # three seeds cannot survive the correction
    assert verdict in printed
    assert "Figure: study/report/figures/claim-return_distribution.png" in printed
    assert Path("study/report/figures/claim-return_distribution.png").read_bytes().startswith(b"\x89PNG")
    for name in ("summary.md", "report.html"):
        assert verdict in Path("study/report", name).read_text(encoding="utf-8")
    assert "c51 with 11 atoms is nearer the truth than dqn,core" in Path("study/report/claims.csv").read_text()


@pytest.mark.parametrize(
    ("sweeper", "line", "cause"),
    [
        ({"grids": {"algo": "dqn"}}, "", "grids should be a list"),
        ({"grids": ["algo=dqn"]}, "", "grids should hold keys with values"),
        ({"envs": "cartpole"}, "", "envs should be a list"),
        ({"grids": [{"algo": "dqn"}, {"algo": "per"}]}, "search.trials=2", "searches one grid"),
        ({"grids": [{"algo": "dqn"}, {"algo": "per"}]}, "seed=range(15000)", "30,000 runs"),
    ],
)
def test_a_bad_sweep_in_a_file_is_refused(refusal, sweeper, line, cause):
    Path("mine/experiment").mkdir(parents=True)
    sweep = json.dumps({"hydra": {"mode": "MULTIRUN", "sweeper": sweeper}})
    Path("mine/experiment/bad.yaml").write_text(f"# @package _global_\n{sweep}")
    assert cause in refusal(f"train --config-dir mine +experiment=bad {line}")
