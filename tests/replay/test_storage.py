import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small import first_slots, small_pack

from dqn_lab.envs.outcome import RUNNING, TERMINATED, TRUNCATED, Outcome
from dqn_lab.replay.storage import Storage

COUNTER = "env.id=toy_envs:Counter-v0 env.num_envs=1 algo.gamma=0.5"


def targets(pack, count, next_value):
    batch = first_slots(pack, count)
    return (batch.rewards + batch.discounts * next_value)[0].tolist()


@pytest.mark.parametrize(("terminated", "truncated", "target"), [(False, True, 5), (True, False, 1), (True, True, 1)])
def test_a_time_limit_is_not_a_termination(terminated, truncated, target):
    flags = f"env.kwargs={{lengths:[1],terminated:{terminated},truncated:{truncated}}}"
    assert targets(small_pack(f"{COUNTER} {flags}", steps=1), 1, next_value=8) == [target]


def test_the_final_observation_is_stored_and_the_reset_is_no_transition():
    pack = small_pack(COUNTER, steps=6)
    batch = first_slots(pack, len(pack.storage))
    pairs = np.concatenate([batch.observations[0], batch.next_observations[0]], axis=1)
    assert pairs.tolist() == [[0, 1], [1, 2], [2, 3]] * 2
    assert pack.environments.take_metrics(0) == {
        "train/return": 3,
        "train/episode_length": 3,
        "train/episodes": 2,
    }


@pytest.mark.parametrize(("terminated", "expected"), [(False, [4, 6]), (True, [2, 2])])
def test_n_step_stops_at_an_episodes_end(terminated, expected):
    episode = f"env.kwargs={{lengths:[2],rewards:[1,2],terminated:{terminated}}}"
    assert targets(small_pack(f"{COUNTER} algo.n_step=3 {episode}", steps=5), 2, next_value=8) == expected


def test_n_step_stops_at_the_write_head():
    line = "algo.n_step=3 algo.gamma=1 buffer.capacity=4 env.kwargs={lengths:[9],rewards:[1,2,3,4,5,6]}"
    assert sorted(targets(small_pack(f"{COUNTER} {line}", steps=6), 4, next_value=0)) == [6, 11, 12, 15]


def fill(storage, rewards, endings):
    """Observations say where they come from: (step, seed and lane), with a negative step for a final one."""
    seeds, lanes = rewards.shape[1:]
    names = np.arange(seeds * lanes).reshape(seeds, lanes)
    for step, (reward, ending) in enumerate(zip(rewards, endings, strict=True), 1):
        observations = np.stack([np.full_like(names, step), names], axis=-1).astype(np.float32)
        finals = [(*at, np.float32([-step, names[tuple(at)]])) for at in np.argwhere(ending == TRUNCATED)]
        storage.add(names + step, Outcome(observations, reward, ending, finals))


def empty_storage(seeds, lanes, **settings):
    names = np.arange(seeds * lanes).reshape(seeds, lanes)
    return Storage(np.stack([0 * names, names], axis=-1).astype(np.float32), **settings)


@given(
    lanes=st.integers(1, 3),
    n_step=st.integers(1, 4),
    spare=st.integers(0, 9),
    steps=st.integers(1, 40),
    odds=st.sampled_from([[1, 0, 0], [0.6, 0.2, 0.2], [0.1, 0, 0.9]]),
    seed=st.integers(0, 999),
)
def test_every_slot_matches_a_naive_n_step_sum(lanes, n_step, spare, steps, odds, seed):
    source, capacity, gamma = np.random.default_rng(seed), n_step * lanes + spare, 0.5
    rewards = source.integers(-4, 5, (steps, 2, lanes)).astype(np.float32)
    endings = source.choice(np.int8([RUNNING, TERMINATED, TRUNCATED]), rewards.shape, p=odds)
    storage = empty_storage(2, lanes, capacity=capacity, n_step=n_step, gamma=gamma)
    fill(storage, rewards, endings)

    numbers = np.arange(max(0, steps * lanes - capacity), steps * lanes)
    assert len(storage) == len(numbers)
    batch = storage.gather(np.tile(numbers % capacity, (2, 1)))
    for row, item in np.ndindex(2, len(numbers)):
        first, lane = divmod(numbers[item], lanes)
        last, name = first, row * lanes + lane
        while last < min(first + n_step, steps) - 1 and endings[last, row, lane] == RUNNING:
            last += 1
        assert batch.observations[row, item].tolist() == [first, name]
        assert batch.actions[row, item] == name + first + 1
        assert batch.rewards[row, item] == sum(r * gamma**k for k, r in enumerate(rewards[first : last + 1, row, lane]))
        if endings[last, row, lane] == TERMINATED:
            assert batch.discounts[row, item] == 0
        else:
            sign = -1 if endings[last, row, lane] == TRUNCATED else 1
            assert batch.discounts[row, item] == gamma ** (last - first + 1)
            assert batch.next_observations[row, item].tolist() == [sign * (last + 1), name]


def test_final_observations_do_not_pile_up():
    storage = empty_storage(1, 2, capacity=20, n_step=1, gamma=1)
    fill(storage, np.zeros((2000, 1, 2), np.float32), np.full((2000, 1, 2), TRUNCATED, np.int8))
    assert len(storage.state(0)["finals"]["observations"]) <= 2 * 20
