import numpy as np
import pytest
from small import advance, small_pack

from dqn_lab.agent.policy import Policy
from dqn_lab.envs import stepping
from dqn_lab.training import evaluation


def test_every_environment_of_every_seed_and_of_evaluation_has_its_own_stream(monkeypatch):
    seeds, make_env = [], stepping.make_env

    def watched(config):
        env = make_env(config)
        reset = env.reset
        env.reset = lambda seed=None: (seeds.append(seed), reset(seed=seed))[1]
        return env

    monkeypatch.setattr(stepping, "make_env", watched)
    monkeypatch.setattr(evaluation, "make_env", watched)
    pack = small_pack("seed=[0,1] env.num_envs=4")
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


def test_an_environment_that_cannot_be_restored_starts_a_fresh_episode_and_says_so():
    pack = small_pack("env.id=toy_envs:Forgetful-v0")
    environments = advance(pack, 4).environments
    environments.restore(0, environments.state(0))
    assert environments.restarted == {0}
    assert all(len(lane["actions"]) == 0 for lane in environments.state(0)["lanes"].values())
