import random

import numpy as np
import pytest
from gymnasium.spaces import MultiDiscrete
from small import results, small_config, small_pack, stopped_at
from space_envs import KINDS

import dqn_lab
from dqn_lab.envs.adapters import allowed_actions
from dqn_lab.envs.making import inspect_task, make_env
from dqn_lab.envs.task import action_table

CUE = "env.id=space_envs:Cue-v0 network.hidden=[32] train.steps=900 train.batch_size=32 eval.episodes=10"
MASKED = "env.id=space_envs:Masked-v0 algo.gamma=0.5 train.steps=2500 train.lr=0.02 train.batch_size=32"


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_observation_is_learned_from(train, kind):
    (run,) = train(f"{CUE} env.kwargs.kind={kind} train.lr=0.003")
    assert (run.record().eval_return, run.metrics()[-1]["eval/q_start"]) == (1, pytest.approx(1, abs=0.1))


@pytest.mark.parametrize("actions", ["shifted", "multi"])
def test_every_kind_of_action_is_learned(train, actions):
    (run,) = train(f"{CUE} env.kwargs.actions={actions} algo.epsilon.end=1")
    assert run.record().eval_return == 1
    policy = dqn_lab.load_policy(run)
    env = policy.make_env()
    assert env.step(policy(env.reset(seed=0)[0]))[1] == 1


@pytest.mark.parametrize("stack", [1, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_a_loaded_policy_reads_observations_as_training_did(train, kind, stack):
    (run,) = train(f"{CUE} env.kwargs.kind={kind} env.stack={stack} train.steps=110")
    policy = dqn_lab.load_policy(run)
    own_terms, agents = policy.make_env(), make_env(policy.config.env, policy.policy.task)
    for seed in range(3):
        rows = [agents.reset(seed=seed)[0], agents.step(0)[0]]
        for row, observation in zip(rows, [own_terms.reset(seed=seed)[0], own_terms.step(0)[0]], strict=True):
            expected = policy.policy.values(np.array([row], policy.policy.task.dtype))[0]
            np.testing.assert_allclose(policy.values(observation), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("kind", "dtype"), [("grey", "uint8"), ("int16", "int16"), ("discrete", "uint8"), ("float64", "float32")]
)
def test_frames_are_stored_compactly(kind, dtype):
    assert inspect_task(small_config(f"{CUE} env.kwargs.kind={kind}").env).dtype == dtype


def test_the_default_network_suits_the_space(train):
    def first_kernel(kind):
        weights = dqn_lab.load_policy(train(f"{CUE} env.kwargs.kind={kind} train.steps=110")[0]).policy.weights
        return weights["encoder.0.weight"].shape[1:] if "encoder.0.weight" in weights else None

    kinds = ["int16", "channels_last", "channels_first", "large_image"]
    assert list(map(first_kernel, kinds)) == [None, (16, 3, 3, 3), (16, 2, 3, 3), (32, 1, 8, 8)]


@pytest.mark.parametrize("line", ["algo=dqn", "algo=double algo.epsilon.zipf=2", "algo=qrdqn", "algo=munchausen"])
def test_a_mask_is_honoured_in_exploring_acting_and_the_target(train, line):
    (run,) = train(f"{MASKED} {line} eval.epsilon=0.0")  # the task raises at a forbidden action
    assert run.record().eval_return == 11
    assert run.metrics()[-1]["eval/q_start"] == pytest.approx(10.5, abs=0.2)
    assert dqn_lab.load_policy(run)(0, [1, 1, 0]) == 1


def test_a_tuple_of_masks_allows_the_combinations_of_its_parts():
    space = MultiDiscrete([2, 3], start=[0, 7])
    table = action_table(space)
    for mask in (([0, 1], [1, 0, 1]), [[0, 1], [1, 0, 1]], [0, 0, 0, 1, 0, 1]):
        assert table[allowed_actions(mask, space, table, False)].tolist() == [[1, 7], [1, 9]]


def test_a_mask_that_allows_nothing_in_mid_episode_fails_the_seed(train):
    assert "allows no action" in train(f"{MASKED} env.kwargs.second=[0,0,0]")[0].record().error


@pytest.mark.parametrize("source", ["globals", "reseeded", "space", "init"])
def test_an_environment_with_stray_randomness_still_repeats(train, source):
    line = f"env.id=space_envs:Hurried-v0 env.kwargs.source={source}"
    before = random.getstate()
    (alone,) = train(f"{line} seed=1")
    stopped_at(250, lambda: train(f"{line} seed=[0,1] out=study"))
    assert results(train(f"{line} seed=[0,1] out=study")[1]) == results(alone)
    assert random.getstate() == before


def test_an_environments_own_info_never_ends_the_bootstrap():
    pack = small_pack("env.id=space_envs:Hurried-v0 env.kwargs.source=init", steps=8)
    assert pack.storage.transitions["discount"][0, :8].all()


def test_what_was_left_to_the_task_is_saved_resolved(train):
    (run,) = train("out=study")
    assert (run.config().network.torso, run.config().env.stack, run.config().env.clip_rewards) == ("mlp", 1, False)
    assert train("out=study network=mlp env.stack=1") == [run]


def test_a_loaded_policy_refuses_what_training_would(train):
    policy = dqn_lab.load_policy(train(f"{MASKED} train.steps=110")[0])
    for arguments, message in [((0, [0, 0, 0]), "allows no action"), ((1, [1, 1, 1]), "outside"), ((0,), "needs its")]:
        with pytest.raises(dqn_lab.UserError, match=message):
            policy(*arguments)


def test_wrappers_apply_in_order(train):
    wrappers = "[{name:TimeLimit,kwargs:{max_episode_steps:3}},TimeAwareObservation]"
    (run,) = train(f"env.wrappers={wrappers}")
    assert (run.record().eval_return, run.record().task["features"]) == (3, 5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{CUE} env.kwargs.kind=text", "observation is a Text"),
        (f"{CUE} env.kwargs.kind=wrong_shape", "has shape (3,), and its space (2, 2)"),
        (f"{CUE} env.kwargs.kind=outside", "-1, is outside its space"),
        (f"{CUE} env.kwargs.kind=no_key", "lacks parts of its space"),
        (f"{CUE} env.kwargs.kind=not_bytes", "is outside its space"),
        (f"{CUE} env.kwargs.actions=too_many", "10,000 actions"),
        (f"{MASKED} env.kwargs.first=[0,0,0]", "allows no action"),
        (f"{MASKED} env.kwargs.first=[1,1]", "2 entries, for 3 actions"),
        ("env.wrappers=TimeLimt", "Did you mean TimeLimit?"),
        (f"{CUE} env.kwargs.kind=wraps_around", "is outside its space"),
        ("env.wrappers=NormalizeObservation", "network.standardize"),
        ("network=nature", "has no image"),
        (f"{CUE} env.kwargs.kind=grey network=nature", "cannot read inputs of shape (1, 8, 8)"),
        (f"{CUE} env.kwargs.kind=grey network.standardize=true", "no image"),
        ("algo=noisy algo.epsilon.zipf=2", "there are none"),
        ("env.atari.life_loss=true", "for Atari games"),
    ],
)
def test_what_cannot_be_learned_on_is_refused(refusal, tmp_path, line, message):
    assert message in refusal(f"train train.warmup=0 {line}")
    assert not list(tmp_path.iterdir())
