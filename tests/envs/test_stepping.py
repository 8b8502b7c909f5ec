import numpy as np
import pytest
from small import advance, first_slots, small_pack

from dqn_lab.agent.policy import Policy
from dqn_lab.envs import stepping
from dqn_lab.training import evaluation


def test_every_environment_of_every_seed_and_of_evaluation_has_its_own_stream(monkeypatch):
    seeds, make_env = [], stepping.make_env

    def watched(config, task):
        env = make_env(config, task)
        reset = env.reset
        env.reset = lambda seed=None: (seeds.append(seed), reset(seed=seed))[1]
        return env

    monkeypatch.setattr(stepping, "make_env", watched)
    monkeypatch.setattr(evaluation, "make_env", watched)
    pack = small_pack("seed=[0,1] env.num_envs=4 env.dynamics=gymnasium")
    assert len(np.unique(pack.environments.observations.reshape(8, 4), axis=0)) == 8
    policy = Policy(pack.config, pack.environments.task, pack.agent.policy_arrays(0))
    for seed, step in [(0, 0), (1, 0), (0, 100)]:
        evaluation.evaluate(policy, pack.config, seed=seed, step=step)
    assert len(seeds) == len(set(seeds)) == 8 + 3 * 3


def test_actions_may_start_anywhere(train):
    (run,) = train("env.id=toy_envs:Counter-v0 env.kwargs.first_action=-5")
    assert run.record().eval_return == 3


@pytest.mark.parametrize("env", ["cartpole", "lunarlander"])
@pytest.mark.parametrize("steps", [10, 400])
def test_an_environment_is_restored_in_mid_episode(env, steps):
    line = f"env={env} seed=[0,1] train.warmup=500"
    original, restored = small_pack(line, steps).environments, small_pack(line).environments
    for row in (0, 1):
        restored.restore(row, original.state(row))
    assert not restored.restarted
    for actions in np.random.default_rng(0).integers(2, size=(200, 2, 2)):
        assert np.array_equal(original.step(actions).observations, restored.step(actions).observations)
    assert original.take_metrics(1) == restored.take_metrics(1) != {}


def test_an_environment_that_cannot_be_restored_starts_afresh_and_replay_sees_a_time_limit():
    pack = small_pack("env.id=toy_envs:Forgetful-v0 env.kwargs.lengths=[99] algo.n_step=3 algo.gamma=1", steps=10)
    pack.restore(0, pack.state(0))
    assert pack.environments.restarted == {0: [0, 1]}
    fresh = pack.environments.observations[0].copy()
    batch = first_slots(advance(pack, 20), 20)
    assert fresh.max() < 1
    assert np.array_equal(batch.observations[0, 10:12], fresh)
    assert batch.rewards[0, ::2].tolist() == [3, 3, 3, 2, 1] * 2
    np.testing.assert_allclose((batch.next_observations - batch.observations)[..., 0], batch.rewards, atol=1e-5)


def test_an_observation_of_the_wrong_shape_fails_its_seed(train):
    (run,) = train("env.id=toy_envs:Faulty-v0 env.kwargs.fault=short_observation seed=1")
    assert "shape (1,), and its space (4,)" in run.record().error
