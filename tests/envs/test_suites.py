import sys

import numpy as np
import pytest
from small import advance, compose, first_slots, results, small_config, small_pack, stopped_at

from dqn_lab.envs.making import inspect_task, make_env, with_registered_id
from dqn_lab.envs.outcome import LIFE_LOST
from dqn_lab.training.machine import footprint, with_resolved_device

ATARI = "env=atari env.id=ALE/Breakout-v5 env.num_envs=1 eval.episodes=1 eval.max_steps=10 train.batch_size=3"


def test_an_atari_step_is_four_sticky_frames_and_a_stack_of_grey_pictures():
    config = with_registered_id(small_config("env.id=ale/pong").env)
    task = inspect_task(config)
    env = make_env(config, task)
    observation, _ = env.reset(seed=0)
    before = env.unwrapped.ale.getEpisodeFrameNumber()
    env.step(0)
    assert env.unwrapped.ale.getEpisodeFrameNumber() - before == 4
    assert env.unwrapped.ale.getFloat("repeat_action_probability") == 0.25
    assert (observation.shape, observation.dtype, task.clips_rewards) == ((4 * 84 * 84,), np.uint8, True)


def test_lost_lives_and_clipping_are_for_learning_and_scores_are_of_whole_games():
    line = f"{ATARI} env.id=ALE/SpaceInvaders-v5 env.atari.life_loss=true train.warmup=5000 train.steps=6000"
    pack = small_pack(line)
    while not (metrics := pack.environments.take_metrics(0)):
        pack.step()
    stored = pack.storage.transitions[0, : len(pack.storage)]
    assert (stored["ending"] == LIFE_LOST).sum() >= 2
    assert not stored["discount"][stored["ending"] == LIFE_LOST].any()
    assert metrics["train/episode_length"] == len(stored)
    assert (stored["reward"].max(), metrics["train/return"] >= 5 * stored["reward"].sum()) == (1, True)


def test_every_sampled_stack_is_one_that_the_actor_saw_after_the_ring_has_wrapped():
    counter = "env.id=toy_envs:Counter-v0 env.kwargs.lengths=[7,2,5]"
    pack = small_pack(f"{counter} env.stack=4 buffer.capacity=23 algo.n_step=2 train.warmup=500")
    seen = []
    while pack.clock.step < 200:
        seen += pack.environments.observations[0].tolist()
        pack.step()
    batch = first_slots(pack, 23)
    assert [batch.observations[0, number % 23].tolist() for number in range(177, 200)] == seen[177:]
    for stack, following, reward in zip(
        batch.observations[0], batch.next_observations[0], batch.rewards[0], strict=True
    ):
        assert following.tolist() == [max(stack[-1] + round(reward) - back, 0) for back in (3, 2, 1, 0)]


@pytest.mark.parametrize(
    ("line", "stop"),
    [
        ("env=minatar algo=rainbow eval.max_steps=30", 330),
        ("env=minatar env.id=MinAtar/Seaquest-v0 network=impala eval.max_steps=5 train.steps=200", 150),
        (f"{ATARI} algo=rainbow env.atari.life_loss=true env.atari.noop_max=9 train.warmup=300 train.steps=420", 350),
    ],
    ids=["minatar", "impala", "atari"],
)
def test_the_same_bits_alone_packed_and_resumed(train, line, stop):
    (alone,) = train(f"{line} seed=1")
    stopped_at(stop, lambda: train(f"{line} seed=[0,1] out=study"))
    resumed = train(f"{line} seed=[0,1] out=study")[1]
    assert results(resumed) == results(alone)
    assert (resumed.record().sittings[-1].from_step, resumed.record().sittings[-1].restarted_episodes) == (stop, 0)
    assert any("train/return" in line for line in alone.metrics()[: stop // 100 + 1]) or "impala" in line


@pytest.mark.parametrize("sampler", ["uniform", "prioritized", "rank"])
def test_a_million_atari_transitions_take_at_most_seven_and_a_half_gigabytes(sampler):
    line = f"{ATARI} buffer={sampler} algo.n_step=20 train.steps=2e6 network.hidden=[8] network=efficient"
    pack = advance(small_pack(f"{line} buffer.capacity=1e4"), 1)
    parts = [pack.storage, pack.storage._finals, pack.sampler, getattr(pack.sampler, "tree", pack)]
    arrays = [value for part in parts for value in vars(part).values() if isinstance(value, np.ndarray)]
    allocated = sum(array.nbytes for array in arrays if array.base is None)
    estimated = footprint(small_config(line), pack.environments.task).replay
    assert 7.056e9 < 100 * allocated < 7.5e9
    assert estimated == pytest.approx(100 * allocated, rel=0.01)


@pytest.mark.parametrize("name", ["nature_dqn", "rainbow_atari", "efficient_rainbow"])
def test_the_recipes_train(train, name):
    config = compose([f"+experiment={name}", "env.id=ALE/Freeway-v5"])
    assert (config.env.atari.life_loss, config.algo.double) == (True, name != "nature_dqn")
    (run,) = train(f"+experiment={name} env.num_envs=1 train.steps=110 eval.episodes=1 eval.max_steps=3")
    assert run.status() == "finished"


def test_a_missing_suite_names_its_extra(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "ale_py", None)
    assert '".[atari]"' in refusal("train env=atari")


def test_auto_takes_a_gpu_for_convolutions_and_a_core_for_small_networks(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    configs = [compose(line.split()) for line in ("+experiment=efficient_rainbow", "algo=rainbow")]
    assert [with_resolved_device(config, inspect_task(config.env)).device for config in configs] == ["cuda", "cpu"]
