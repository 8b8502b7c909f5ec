import numpy as np
import pytest
import torch
from small import first_slots, small_pack

from dqn_lab.agent.exploration import epsilon_greedy
from dqn_lab.agent.policy import Policy


@pytest.mark.parametrize("kind", ["factorised", "independent"])
def test_noise_is_fresh_in_learning_absent_in_evaluation_and_back_in_acting(kind, monkeypatch):
    pack = small_pack(f"algo=noisy network.noise={kind} network.sigma0=5", steps=90)
    agent, batch, network = pack.agent, first_slots(pack, 11), type(pack.agent.network)
    seen, forward = [], network.__call__

    def spy(self, weights, *arguments):
        seen.append(str(weights["action.out.weight"].tolist()))
        return forward(self, weights, *arguments)

    monkeypatch.setattr(network, "__call__", spy)
    for _ in range(2):
        agent.learn(batch, np.ones((1, 11), np.float32), lr=0)
    assert len(seen) == len(set(seen)) == 4  # target and online, twice, on means that never moved

    policy = Policy(pack.config, pack.environments.task, agent.policy_arrays(0))
    assert np.array_equal(policy.values(batch.observations[0]), policy.values(batch.observations[0]))
    assert seen[-1] == str(agent.network.layout.views(agent.online.mean)["action.out.weight"].tolist())

    assert len({agent.act(pack.environments.observations, epsilon=0).tobytes() for _ in range(50)}) > 1


def test_factorised_noise_is_an_outer_product_and_spares_layer_norm():
    agent = small_pack("algo=noisy network.layer_norm=true").agent
    noise = agent.network.layout.views(agent.noise.draw())
    weight, bias = noise["torso.1.weight"][0], noise["torso.1.bias"][0]
    np.testing.assert_allclose(weight, np.outer(weight[:, 0] / bias[0], bias), rtol=1e-5)
    assert not noise["torso.1.norm_gain"].any()


@pytest.mark.parametrize(("kind", "mean_square"), [("factorised", np.sqrt(2 / np.pi)), ("independent", 1)])
def test_noise_has_the_papers_distribution(kind, mean_square):
    agent = small_pack(f"algo=noisy network.noise={kind}").agent
    draws = np.array([agent.network.layout.views(agent.noise.draw())["torso.0.bias"].copy() for _ in range(2000)])
    assert draws.mean() == pytest.approx(0, abs=0.02)
    assert np.square(draws).mean() == pytest.approx(mean_square, abs=0.03)


def test_sigma_starts_as_in_the_paper_and_its_gradient_is_autograds():
    agent = small_pack("algo=noisy").agent
    assert agent.policy_arrays(0)["torso.1.weight_sigma"] == pytest.approx(0.5 / np.sqrt(19))
    observations, incoming = torch.rand(1, 5, 4), torch.rand(1, 5, 2, 1)
    mean, sigma = (tensor.clone().requires_grad_() for tensor in agent.online.tensors)
    noisy = agent.network.layout.unpack(mean + sigma * agent.noise.draw().clone())
    expected = torch.autograd.grad(agent.network(noisy, observations), [mean, sigma], incoming)
    agent.noise.stream.drawn = 0
    agent.online.draw()
    found = agent.online.gradients(agent.network(agent.online.tracked, observations), incoming)
    torch.testing.assert_close(found, list(expected))


def test_epsilon_greedy_explores_uniformly_at_the_given_rate():
    values = np.tile(np.float32([0, 0, 1, 0]), (1, 1000, 1))
    draws = (np.arange(1000)[None] + 0.5) / 1000
    assert np.bincount(epsilon_greedy(values, draws, 0.2)[0]).tolist() == [50, 50, 850, 50]
    assert set(epsilon_greedy(values, draws, 0.0)[0]) == {2}
