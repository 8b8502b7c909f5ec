import pytest
from small import small_pack

from dqn_lab.agent.policy import Policy
from dqn_lab.training.evaluation import evaluate


def evaluated(line, value=0.0):
    """The metrics of a policy that predicts `value` everywhere."""
    pack = small_pack(line)
    arrays = {name: 0 * array for name, array in pack.agent.policy_arrays(0).items()}
    arrays["action.out.bias"] += value
    return evaluate(Policy(pack.config, pack.environments.task, arrays), pack.config, seed=0, step=0).metrics()


@pytest.mark.parametrize("episodes", [2, 70])
def test_short_and_long_episodes_each_count_once(episodes):
    metrics = evaluated(f"env.id=toy_envs:Alternating-v0 eval.episodes={episodes}")
    assert (metrics["eval/return"], metrics["eval/cut_episodes"]) == (5.5, 0)


def test_an_endless_episode_is_cut_and_reported():
    metrics = evaluated("env.id=toy_envs:Counter-v0 env.kwargs.lengths=[0] eval.max_steps=40 algo.gamma=0.5", 2)
    assert (metrics["eval/return"], metrics["eval/cut_episodes"]) == (40, 3)
    assert metrics["eval/q_bias"] == pytest.approx(0)


@pytest.mark.parametrize(("terminated", "bias"), [(True, 8 - 1.5), (False, 8 - (1.5 + 0.25 * 8))])
def test_the_bias_counts_the_value_beyond_a_time_limit(terminated, bias):
    line = f"env.id=toy_envs:Counter-v0 env.kwargs={{lengths:[2],terminated:{terminated}}} algo.gamma=0.5"
    metrics = evaluated(line, 8)
    assert (metrics["eval/q_start"], metrics["eval/q_bias"]) == (8, bias)


def test_evaluation_is_greedy_unless_asked_otherwise():
    line = "env.id=toy_envs:OneGoodAction-v0 eval.episodes=100"
    assert evaluated(line)["eval/return"] == 0
    assert evaluated(f"{line} eval.epsilon=0.4")["eval/return"] == pytest.approx(5 * 0.2, abs=0.25)
