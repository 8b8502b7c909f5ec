"""A seed's result depends on its config, and on nothing else."""

import copy

import numpy as np
import pytest
from small import COMBINATIONS, advance, results, small_pack


@pytest.mark.parametrize("switches", COMBINATIONS, ids=lambda line: line or "dqn")
def test_every_combination_trains_and_gives_the_same_bits_alone_and_packed(train, switches):
    (alone,), (other, packed) = train(f"{switches} seed=7"), train(f"{switches} seed=[3,7]")
    assert results(alone) == results(packed)
    assert other.record().weights_sha256 != packed.record().weights_sha256
    assert alone.record().updates == 125


def test_no_switch_is_ignored(train):
    hashes = {
        train(f"{switches} train.steps=400 train.lr=0.02")[0].record().weights_sha256 for switches in COMBINATIONS
    }
    assert len(hashes) == 64


@pytest.mark.parametrize("algo", ["dqn", "rainbow"])
@pytest.mark.parametrize(
    "line",
    [
        "",
        "env.num_envs=1 train.batch_size=1 network.hidden=[1,5]",
        "env=acrobot network.hidden=[] eval.max_steps=20 env.num_envs=5",
        "network.layer_norm=true network.noise=independent train.tau=0.1 train.optimizer=rmsprop",
        "network.hidden=[150,170] train.batch_size=67 train.max_grad_norm=0.01 train.steps=300",
        "network.hidden=[250,170] train.batch_size=67 train.max_grad_norm=0.01 train.steps=200 threads=2",
    ],
)
def test_a_seed_is_the_same_at_any_place_in_a_pack(train, algo, line):
    (alone,) = train(f"algo={algo} {line} seed=5")
    for seeds in ([5, 1], [1, 5, 2], [1, 2, 3, 4, 6, 7, 5]):
        runs = train(f"algo={algo} {line} seed={str(seeds).replace(' ', '')}")
        assert results(runs[seeds.index(5)]) == results(alone)


@pytest.mark.parametrize("algo", ["dqn", "rainbow"])
def test_evaluating_and_logging_change_nothing(train, algo):
    (quiet,), (watched,) = train(f"algo={algo}"), train(f"algo={algo} eval.every=70 log.every=33")
    assert sum("eval/return" in line for line in watched.metrics()) == 9
    assert results(quiet)[:2] == results(watched)[:2]


@pytest.mark.parametrize("line", ["algo=dqn", "algo=rainbow env.kwargs.max_episode_steps=15 buffer.capacity=150"])
@pytest.mark.parametrize("stop", [50, 330])
def test_a_seed_goes_on_from_its_state_in_another_pack(line, stop):
    unbroken = small_pack(f"{line} seed=[1,2,3]", steps=stop)
    saved = copy.deepcopy(unbroken.state(2))
    resumed = small_pack(f"{line} seed=3")
    resumed.restore(0, saved)
    advance(unbroken, 600), advance(resumed, 600)
    np.testing.assert_equal(resumed.agent.state(0), unbroken.agent.state(2))
    assert resumed.take_metrics()[0] == unbroken.take_metrics()[2]


@pytest.mark.cuda
@pytest.mark.parametrize("algo", ["dqn", "rainbow"])
def test_the_same_pack_repeats_on_a_gpu(train, algo):
    first, second = (train(f"algo={algo} seed=[0,1] device=cuda") for _ in range(2))
    assert list(map(results, first)) == list(map(results, second))
