"""The compiled dynamics, held against Gymnasium's."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from small import curves, small_config, small_pack

from dqn_lab.config.identity import config_folder
from dqn_lab.envs.batched import BatchedEnvironments, CompiledEnv
from dqn_lab.envs.outcome import TERMINATED, TRUNCATED

# Past every wall, speed limit and terminal line.
REACH = {
    "CartPole-v1": [(-2.6, 2.6), (-4, 4), (-0.25, 0.25), (-4, 4)],
    "Acrobot-v1": [(-np.pi, np.pi), (-np.pi, np.pi), (-4 * np.pi, 4 * np.pi), (-9 * np.pi, 9 * np.pi)],
    "MountainCar-v0": [(-1.2, 0.6), (-0.07, 0.07)],
}


@pytest.mark.parametrize("name", REACH)
def test_a_step_from_anywhere_is_gymnasiums(name):
    ours, theirs, source = CompiledEnv(name), gym.make(name).unwrapped, np.random.default_rng(0)
    terminations = 0
    for _ in range(2000):
        theirs.reset(seed=0)
        theirs.state = source.uniform(*np.transpose(REACH[name]))
        ours.state[: len(theirs.state)] = theirs.state
        action = int(source.integers(theirs.action_space.n))
        (observation, *outcome), (expected, *expected_outcome) = ours.step(action), theirs.step(action)
        assert outcome == expected_outcome
        assert np.allclose(ours.state[: len(theirs.state)], theirs.state, rtol=1e-9, atol=1e-9)
        assert np.allclose(observation, expected, rtol=1e-6, atol=1e-7)
        terminations += outcome[1]
    assert 20 < terminations < 1980


@pytest.mark.parametrize("name", REACH)
def test_a_pack_meets_the_same_episodes_either_way(name):
    ours, theirs = (
        small_pack(f"env.id={name} seed=[0,1] env.dynamics={dynamics}").environments
        for dynamics in ("compiled", "gymnasium")
    )
    assert isinstance(ours, BatchedEnvironments)
    assert not isinstance(theirs, BatchedEnvironments)
    source, endings = np.random.default_rng(0), set()
    for _ in range(1100):
        actions = source.integers(ours.task.actions, size=(2, 2))
        outcome, expected = ours.step(actions), theirs.step(actions)
        assert np.allclose(outcome.observations, expected.observations, atol=1e-4)
        assert (outcome.rewards == expected.rewards).all()
        assert (outcome.endings == expected.endings).all()
        for final, other in zip(outcome.final_observations, expected.final_observations, strict=True):
            assert final[:2] == other[:2]
            assert np.allclose(final[2], other[2], atol=1e-4)
        endings |= set(outcome.endings.flat)
    assert (TERMINATED if name == "CartPole-v1" else TRUNCATED) in endings
    assert ours.take_metrics(1) == theirs.take_metrics(1)


@pytest.mark.parametrize(
    ("line", "dynamics"),
    [
        ("", "compiled"),
        ("env.dynamics=gymnasium", "gymnasium"),
        ("env.kwargs.sutton_barto_reward=true", "gymnasium"),
        ("env.wrappers=[RecordEpisodeStatistics]", "gymnasium"),
        ("env.stack=2", "gymnasium"),
        ("env.id=FrozenLake-v1", "gymnasium"),
    ],
)
def test_any_change_to_the_task_falls_back_and_the_run_says_so(train, line, dynamics):
    assert train(line)[0].config().env.dynamics == dynamics
    assert isinstance(small_pack(line).environments, BatchedEnvironments) == (dynamics == "compiled")


def test_evaluation_steps_gymnasiums_own(train, monkeypatch):
    usual = CartPoleEnv.step
    monkeypatch.setattr(CartPoleEnv, "step", lambda env, action: (usual(env, action)[0], 7.0, True, False, {}))
    last = curves(train("")[0])[-1]
    assert last["eval/return"] == 7
    assert last["train/return"] == last["train/episode_length"] > 7


def test_the_choice_is_no_part_of_a_runs_name():
    assert config_folder(small_config()) == config_folder(small_config("env.dynamics=gymnasium"))
