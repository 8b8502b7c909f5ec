import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from dqn_lab.envs.textbook import Casino, Cliffwalk, CoinToss, Hallway, Lottery, Lure

GAMMA = 0.9


def returns(env, policy, episodes=4000, gamma=GAMMA):
    """`policy` maps the position that is seen, and a generator, to an action."""
    source, found = np.random.default_rng(0), []
    env.reset(seed=0)
    for _ in range(episodes):
        (observation, _), rewards, is_over = env.reset(), [], False
        while not is_over:
            observation, reward, terminated, truncated, _ = env.step(policy(observation.argmax(), source))
            rewards.append(reward)
            is_over = terminated or truncated
        found.append(np.polyval(rewards[::-1], gamma))
    return np.array(found)


def always(action):
    return lambda position, source: action


def alternating(position, source):
    return position % 2


def at_random(position, source):
    return source.integers(2)


@pytest.mark.parametrize("action", [0, 9])
def test_every_value_in_the_casino_is_zero(action):
    found = returns(Casino(length=4, noise=0.5), always(action), gamma=1)
    assert (found.mean(), found.std()) == pytest.approx((0, 1), abs=0.05)
    assert not returns(Casino(noise=0), always(action), episodes=3).any()


def test_only_two_actions_move_in_the_hallway():
    env = Hallway(length=4, actions=6)
    assert sorted(set(returns(env, always(1), 100))) == pytest.approx([GAMMA**3, GAMMA**2, GAMMA, 1])
    for action, shift in enumerate([-1, 1, 0, 0, 0, 0]):
        env.reset()
        env.position = 2
        assert env.step(action)[0].argmax() == 2 + shift
    env.reset()
    assert [env.step(0)[2:4] for _ in range(8)] == [(False, False)] * 7 + [(False, True)]


def test_the_lure_is_near_and_the_reward_is_far():
    assert returns(Lure(6), alternating, 2) == pytest.approx([GAMMA**5] * 2)
    assert returns(Lure(6), always(1), 1) == [Lure.LURE]
    assert returns(Lure(6), always(0), 1) == [0]


def test_the_cliffwalks_reward_is_as_rare_as_it_says():
    env = Cliffwalk(4)
    assert returns(env, alternating, 1) == pytest.approx([env.true_value(GAMMA)])
    assert returns(env, at_random, gamma=1).mean() == pytest.approx(1 / 16, abs=0.01)


@pytest.mark.parametrize("action", [0, 1])
def test_the_lotterys_value(action):
    assert returns(Lottery(5), always(action)).mean() == pytest.approx(Lottery(5).true_value(GAMMA), abs=0.02)


def test_the_coin_tosses_return_has_the_peaks_that_it_says():
    peaks, spread = CoinToss().true_peaks(GAMMA)
    found = returns(CoinToss(), at_random)
    assert stats.kstest(found, lambda x: stats.norm.cdf(x[:, None], peaks, spread).mean(1)).statistic < 0.03


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [("Casino", "noise", -1), ("Hallway", "actions", 1), ("Lure", "length", 2.5), ("Lottery", "odds", "x")],
)
def test_a_bad_size_is_named(name, key, value):
    with pytest.raises(ValueError, match=f"{key} should be a .*number of at least"):
        gym.make(f"{name}-v0", **{key: value})
