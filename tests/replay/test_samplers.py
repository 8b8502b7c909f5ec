import numpy as np
import pytest
from small import small_pack

from dqn_lab.replay.samplers import PrioritizedSampler, UniformSampler, importance_weights


def sampler_with(errors, alpha=0.5):
    sampler = PrioritizedSampler([0], batch_size=30, capacity=8, alpha=alpha, beta=0.4, epsilon=0)
    sampler.added(0, len(errors))
    sampler.learned(np.arange(len(errors))[None], np.float32([errors]))
    return sampler


def shares(sampler, stored):
    slots = np.concatenate([sampler.draw(stored, 0).slots[0] for _ in range(300)])
    return (np.bincount(slots) / len(slots)).tolist()


def test_alpha_is_applied_once():
    assert shares(sampler_with([1, 4]), 2) == pytest.approx([1 / 3, 2 / 3], abs=0.01)
    assert shares(sampler_with([1, 4], alpha=0), 2) == pytest.approx([0.5, 0.5], abs=0.01)


def test_a_new_item_gets_the_largest_priority():
    sampler = sampler_with([1, 16])
    sampler.added(2, 1)
    assert sampler.tree.leaves[0, :3].tolist() == [1, 4, 4]


def test_errors_that_are_not_finite_reach_neither_the_tree_nor_new_items():
    sampler = sampler_with([4, np.nan, np.inf])
    sampler.added(3, 1)
    assert sampler.tree.leaves[0, :4].tolist() == [2, 1, 1, 2]


def test_weights_are_relative_to_the_batchs_largest():
    assert importance_weights(np.array([[1.0, 2, 4]]), np.array([[1, 2]]), 1.0).tolist() == [[1, 0.5]]


def test_beta_anneals_to_one():
    sampler = sampler_with([1, 16])
    assert [sampler.draw(2, progress).weights.min() for progress in (0, 0.5, 1)] == pytest.approx(
        [4**-0.4, 4**-0.7, 4**-1]
    )


def test_uniform_draws_cover_what_is_stored_and_nothing_else():
    assert shares(UniformSampler([0], batch_size=30), 3) == pytest.approx([1 / 3] * 3, abs=0.02)


def test_one_huge_priority_on_the_newest_item_gives_valid_samples():
    counter = "env.id=toy_envs:Counter-v0 env.kwargs.lengths=[1000] env.num_envs=1 algo.gamma=1"
    pack = small_pack(f"{counter} algo=per algo.n_step=20 train.batch_size=256 train.warmup=300", steps=200)
    pack.sampler.tree.set(np.array([[199]]), np.array([[1e6]]))
    slots = pack.sampler.draw(200, 0).slots
    batch = pack.storage.gather(slots)
    assert (slots == 199).mean() > 0.99
    assert np.array_equal(batch.next_observations - batch.observations, batch.rewards[..., None])
    assert batch.rewards.min() >= 1


def test_learning_sets_the_priorities_of_its_batch():
    pack = small_pack("algo=per", steps=104)
    assert pack.clock.updates == 1
    assert 1 <= (pack.sampler.tree.leaves[0, :104] != 1).sum() <= 11


def test_a_transition_keeps_the_largest_priority_until_its_sum_is_complete():
    pack = small_pack("algo=per algo.n_step=3", steps=50)
    pack.sampler.tree.set(np.arange(50)[None], np.full((1, 50), 0.01))
    pack.step()
    assert pack.sampler.tree.leaves[0, 44:52].tolist() == [0.01] * 2 + [1] * 6
