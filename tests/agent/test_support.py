"""C51 with no support given."""

import numpy as np
import pytest
from small import advance, small_pack

from dqn_lab.agent.policy import Policy
from dqn_lab.agent.support import widened

QUICK = (
    "algo.gamma=0.9 train.steps=5000 train.every=2 train.batch_size=32 network.hidden=[32] train.lr=0.01 "
    "train.target_every=40 seed=[0,1]"
)
PROBES = "env.id=dqn_lab.envs.probes:"


def start_values(pack):
    start = np.eye(pack.environments.task.observation_size, dtype=np.float32)[:1]
    policies = (Policy(pack.config, pack.environments.task, pack.agent.policy_arrays(row)) for row in (0, 1))
    return [policy.values(start).max() for policy in policies]


@pytest.mark.parametrize("algo", ["c51", "rainbow"])
@pytest.mark.parametrize(
    ("task", "value"),
    [
        (f"{PROBES}Chain-v0 env.kwargs.reward=1e4", 8100),
        (f"{PROBES}Chain-v0 env.kwargs.reward=1e-3", 8.1e-4),
        (f"{PROBES}Endless-v0 env.kwargs.reward=-30", -300),  # five steps show only 41% of it
        ("env.id=toy_envs:LateReward-v0 env.kwargs={early:0,reward:500,after:400}", 405),
        ("env.id=toy_envs:LateReward-v0 env.kwargs={early:1,reward:500,after:400}", 405),
        ("env.id=toy_envs:LateReward-v0 env.kwargs={early:0,reward:0.002,after:400}", 0.00162),
    ],
    ids=["large", "tiny", "beyond the limit", "zero at first", "outgrown", "zero, then tiny"],
)
def test_the_support_suits_the_returns(algo, task, value):
    pack = small_pack(f"{QUICK} algo={algo} {task} buffer.capacity=1000", steps=4500)
    pack.take_metrics()
    advance(pack, 5000)
    assert start_values(pack) == pytest.approx([value] * 2, rel=0.05)
    for metrics in pack.take_metrics():
        assert metrics["train/v_max"] - metrics["train/v_min"] < 3 * abs(value)
        assert metrics["train/clipped_mass"] < 0.01


def test_the_support_follows_values_that_no_return_has_shown():
    pack = small_pack(f"{QUICK} algo=c51 env.id=toy_envs:OneGoodAction-v0 algo.epsilon.end=1", steps=5000)
    assert start_values(pack) == pytest.approx([10, 10], rel=0.05)


@pytest.mark.parametrize("algo", ["c51", "rainbow"])
def test_widening_keeps_the_values_that_were_learned(algo):
    pack = small_pack(f"{QUICK} algo={algo} {PROBES}Chain-v0", steps=3000)
    before = start_values(pack)
    pack.support_finder.move(0, -1, 2.5)
    after = start_values(pack)
    assert after[0] == pytest.approx(before[0], abs=3.5 / 50)  # within an atom
    assert after[1] == before[1]


def test_only_an_outgrown_or_pressed_edge_moves():
    support, nothing = np.array([0.0, 8.0]), np.array([False, False])
    assert widened(support, np.array([0, 8]), nothing).tolist() == [0, 8]
    assert widened(support, np.array([0, 12]), nothing).tolist() == [0, 15]
    assert widened(support, np.array([0, 3]), np.array([True, False])).tolist() == [-2, 8]


def test_a_given_support_stays_and_its_clipping_is_logged():
    pack = small_pack(f"{QUICK} algo=c51 {PROBES}Match-v0 algo.v_min=-0.5 algo.v_max=0.5", steps=400)
    metrics = pack.take_metrics()[0]
    assert (metrics["train/v_min"], metrics["train/v_max"]) == (-0.5, 0.5)
    assert metrics["train/clipped_mass"] == pytest.approx(1)
