"""Quantile heads, Munchausen, rank-based replay, εz-greedy and standardising."""

import numpy as np
import pytest
import torch
from small import advance, results, small_config, small_pack, stopped_at
from torch import tensor

from dqn_lab.agent.exploration import Exploration
from dqn_lab.agent.heads import CategoricalHead
from dqn_lab.agent.losses import munchausen, quantile_loss
from dqn_lab.config.identity import variant_label
from dqn_lab.replay.samplers import RankSampler

NEW = [
    "algo.head=quantile",
    "algo.head=implicit",
    "algo.munchausen=true",
    "buffer=rank",
    "algo.epsilon.zipf=2 network.noisy=false",
    "network.standardize=true",
]
ALL_AT_ONCE = " ".join(NEW[1:]) + " network.layer_norm=true network.stream_layers=1 env.stack=2"


def test_the_quantile_loss_is_summed_over_quantiles():
    assert quantile_loss(tensor([0.0, 4.0]), tensor([0.25, 0.75]), tensor([2.0]), kappa=1).item() == 0.75
    assert quantile_loss(tensor([0.0]), tensor([0.25]), tensor([4.0, -1.0]), kappa=2).item() == (0.75 + 0.1875) / 2


@pytest.mark.parametrize("algo", ["c51", "qrdqn", "iqn"])
def test_a_distributional_head_recovers_two_peaks(train, algo):
    settings = "algo.gamma=0.5 algo.kappa=0.1 algo.quantiles=16 train.steps=8000 train.batch_size=32 train.lr=0.02"
    (run,) = train(f"env.id=space_envs:Gamble-v0 algo={algo} network.hidden=[32,32] network.stream_layers=1 {settings}")
    atoms, probabilities = map(np.array, run.record().start_distribution.values())
    near = [probabilities[abs(atoms - peak) < 1.5].sum() for peak in (0, 10)]
    assert near == pytest.approx([0.5, 0.5], abs=0.13)
    assert run.metrics()[-1]["eval/q_start"] == pytest.approx(5, abs=0.8)


def test_munchausens_target_is_the_papers():
    soft = small_config("algo.soft.temperature=1 algo.soft.scale=0.5").algo.soft
    values = tensor([[1.0, 3.0], [1.0, 3.0]]).log()  # a policy of 1/4 and 3/4
    rewards, policy = munchausen(tensor([1.0, 1.0]), tensor([0.5, 0.0]), tensor([1, 0]), values, values, soft)
    targets = rewards + tensor([0.5, 0.0]) * (policy * values).sum(-1)
    # The soft value of the next state is log(1 + 3); the second bonus, log(1/4), is clipped at -1.
    assert targets.tolist() == pytest.approx([1 + 0.5 * np.log(0.75) + 0.5 * np.log(4), 0.5])


def test_a_categorical_head_mixes_probabilities_and_not_logits():
    head, outputs = CategoricalHead(2, (0, 1), 1, torch.device("cpu")), tensor([[[[0.9, 0.1], [0.1, 0.9]]]]).log()
    assert head.mix(outputs, tensor([[[0.75, 0.25]]])).exp().flatten().tolist() == pytest.approx([0.7, 0.3])


def test_rank_priorities_follow_the_order_of_errors_and_not_their_size():
    sampler = RankSampler([0], batch_size=4, capacity=200, alpha=1, beta=0, epsilon=0)
    sampler.added(0, 100)
    errors = np.random.default_rng(0).permutation(100)
    sampler.learned(np.arange(100)[None], np.float32([errors**4]))
    sampler.sort_at = 101
    sampler.added(100, 1)
    assert sampler.tree.leaves[0, :101] == pytest.approx([*1 / (101 - errors), 1])
    sampler.learned(np.array([[3, 4]]), np.float32([[97.5**4, np.nan]]))
    assert sampler.tree.leaves[0, 3:5] == pytest.approx([1 / 4, 1])


def test_ez_greedy_holds_actions_for_zipf_lengths_and_lets_go_when_an_episode_ends():
    exploration, values = Exploration([0], 2000, zipf=2), np.zeros((1, 2000, 1000), np.float32)
    first = exploration.choose(values, epsilon=1)
    held = [(exploration.choose(values, epsilon=0) == first).mean() for _ in range(2)]
    assert held == pytest.approx([1 - 6 / np.pi**2, 1 - 7.5 / np.pi**2], abs=0.03)
    exploration.observe(np.ones((1, 2000), np.int8))
    assert not exploration.choose(values, epsilon=0).any()


def test_standardising_uses_each_seeds_own_running_statistics():
    pack, seen = small_pack("network.standardize=true seed=[0,1]"), []
    while pack.clock.step < 90:
        seen.append(advance(pack, pack.clock.step + 1).environments.observations.copy())
    features = pack.agent.inputs.vector(np.concatenate(seen, axis=1))
    assert abs(features.mean(1)).max() < 1e-4
    assert abs(features.std(1) - 1).max() < 1e-4


@pytest.mark.parametrize("base", ["dqn", "rainbow"])
@pytest.mark.parametrize("switch", [*NEW, ALL_AT_ONCE])
def test_each_composes_and_gives_the_same_bits_alone_packed_and_resumed(train, base, switch):
    line = f"algo={base} algo.quantiles=7 buffer.capacity=300 {switch}"
    (alone,) = train(f"{line} seed=1")
    stopped_at(370, lambda: train(f"{line} seed=[0,2,1] out=study"))
    assert results(train(f"{line} seed=[0,2,1] out=study")[2]) == results(alone)
    unswitched = f"algo={base} buffer.capacity=300 seed=1 network.noisy={'noisy' not in switch and base == 'rainbow'}"
    assert results(train(unswitched)[0])[0] != results(alone)[0]


@pytest.mark.parametrize("algo", ["qrdqn", "iqn", "munchausen"])
@pytest.mark.parametrize(("probe", "value"), [("Chain", 0.64), ("Endless", 5)])
def test_they_learn_the_known_values(train, algo, probe, value):
    settings = "algo.gamma=0.8 algo.quantiles=8 train.steps=4000 train.batch_size=32 train.lr=0.01 network.hidden=[32]"
    (run,) = train(f"env.id=dqn_lab.envs.probes:{probe}-v0 algo={algo} {settings}")
    assert run.metrics()[-1]["eval/q_start"] == pytest.approx(value, rel=0.05)
    assert variant_label(run.config()) == algo
