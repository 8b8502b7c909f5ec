"""Configs and packs that are small enough to train in a moment."""

import itertools
import signal
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from dqn_lab.config.compose import composing, configs_from
from dqn_lab.envs.batched import start_environments
from dqn_lab.envs.making import inspect_task
from dqn_lab.training.pack import Pack

VARIANTS = ["dqn", "double", "dueling", "noisy", "per", "nstep", "c51", "rainbow"]

SWITCHES = [
    "algo.double=true",
    "network.dueling=true",
    "network.noisy=true",
    "buffer=prioritized",
    "algo.n_step=3",
    "algo.head=categorical",
]
COMBINATIONS = [" ".join(itertools.compress(SWITCHES, on)) for on in itertools.product([0, 1], repeat=6)]

# Odd sizes, so that no seed's slice of anything fills whole vectors by luck.
SMALL = (
    "launch.compare=false device=cpu wandb.mode=disabled "
    "env.num_envs=2 network.hidden=[19,13] train.batch_size=11 train.steps=600 "
    "train.warmup=100 train.every=4 train.target_every=50 log.every=100 eval.every=0 eval.episodes=3"
)


def small_config(line=""):
    return compose([*SMALL.split(), *line.split()])


def compose(overrides):
    with composing(overrides) as composed:
        configs = configs_from(composed)
    return replace(configs[0], seed=tuple(config.seed[0] for config in configs))


def small_pack(line="", steps=0):
    config = small_config(line)
    pack = Pack(config, start_environments(config.env, inspect_task(config.env), config.seed))
    return advance(pack, steps)


def advance(pack, until):
    while pack.clock.step < until:
        pack.step()
    return pack


def first_slots(pack, count):
    return pack.storage.gather(np.tile(np.arange(count), (len(pack.config.seed), 1)))


def curves(run):
    """A run's metrics without the wall clock."""
    return [{key: value for key, value in line.items() if not key.startswith("time/")} for line in run.metrics()]


def results(run):
    """Everything that a rerun must repeat."""
    record = run.record()
    assert record.status == "finished", record.error
    return record.weights_sha256, record.eval_return, curves(run)


def stopped_at(step, train):
    """Calls `train`, and presses Ctrl-C when its pack reaches `step`."""
    usual = Pack.step

    def step_and_press(pack):
        usual(pack)
        if pack.clock.step == step:
            signal.raise_signal(signal.SIGINT)

    with patch.object(Pack, "step", step_and_press), pytest.raises(KeyboardInterrupt):
        train()
