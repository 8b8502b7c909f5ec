"""The packed update, against one ordinary torch model a seed."""

import copy

import numpy as np
import pytest
import torch
from small import first_slots, small_pack
from torch import nn

from dqn_lab.replay.storage import Batch


class Reference(nn.Module):
    def __init__(self, arrays, config):
        super().__init__()
        self.names = {}
        self.torso = nn.Sequential(*self.hidden(arrays, "torso", config))
        self.action = nn.Sequential(*self.hidden(arrays, "action", config), self.linear(arrays, "action.out"))
        self.value = None
        if config.dueling:
            self.value = nn.Sequential(*self.hidden(arrays, "value", config), self.linear(arrays, "value.out"))

    def linear(self, arrays, name):
        layer = nn.Linear(*arrays[f"{name}.weight"].shape)
        layer.load_state_dict(
            {"weight": torch.tensor(arrays[f"{name}.weight"].T), "bias": torch.tensor(arrays[f"{name}.bias"])}
        )
        self.names[name] = layer
        return layer

    def hidden(self, arrays, part, config):
        for name in (f"{part}.{depth}" for depth in range(9) if f"{part}.{depth}.weight" in arrays):
            yield (layer := self.linear(arrays, name))
            if config.layer_norm:
                yield nn.LayerNorm(layer.out_features)
            yield nn.ReLU()

    def forward(self, observations):
        features = self.torso(observations)
        outputs = self.action(features)
        return outputs if self.value is None else self.value(features) + outputs - outputs.mean(1, keepdim=True)


def reference_update(model, target, optimizer, config, batch, weights):
    observations, actions, rewards, discounts, following = map(torch.tensor, batch)
    with torch.no_grad():
        best = (model if config.algo.double else target)(following).argmax(1, keepdim=True)
        targets = rewards + discounts * target(following).gather(1, best)[:, 0]
    loss_function = {"mse": nn.MSELoss, "huber": nn.HuberLoss}[config.algo.loss](reduction="none")
    losses = loss_function(model(observations).gather(1, actions[:, None])[:, 0], targets)
    optimizer.zero_grad()
    (torch.tensor(weights) * losses).mean().backward()
    if config.train.max_grad_norm:
        nn.utils.clip_grad_norm_(model.parameters(), config.train.max_grad_norm)
    optimizer.step()
    if config.train.tau < 1:
        for own, leading in zip(target.parameters(), model.parameters(), strict=True):
            own.data = (1 - config.train.tau) * own.data + config.train.tau * leading.data


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize(
    "line",
    [
        "train.max_grad_norm=null",
        "algo=double algo.loss=huber train.tau=0.3 train.max_grad_norm=0.05",
        "algo=dueling network.layer_norm=true network.stream_layers=1",
        "train.optimizer=rmsprop train.max_grad_norm=1",
    ],
)
def test_packed_update_matches_plain_torch(line, device):
    # A large ε keeps the optimisers sensitive to the gradient's scale, and so to clipping and weights.
    pack = small_pack(f"seed=[0,1,2] train.optimizer_eps=0.01 device={device} {line}", steps=90)
    config, agent = pack.config, pack.agent
    models = [Reference(agent.policy_arrays(row), config.network) for row in range(3)]
    targets = copy.deepcopy(models)
    settings = {"lr": 0.01, "eps": 0.01}
    optimizers = [
        torch.optim.Adam(model.parameters(), **settings)
        if config.train.optimizer == "adam"
        else torch.optim.RMSprop(model.parameters(), alpha=0.95, centered=True, **settings)
        for model in models
    ]
    source = np.random.default_rng(0)
    for _ in range(12):
        batch, weights = (
            pack.storage.gather(source.integers(90, size=(3, 11))),
            source.random((3, 11), np.float32),
        )
        agent.learn(batch, weights, lr=0.01)
        for row in range(3):
            one_seed = Batch(*(array[row] for array in batch))
            reference_update(models[row], targets[row], optimizers[row], config, one_seed, weights[row])

    for row, model in enumerate(models):
        arrays = agent.policy_arrays(row)
        for name, layer in model.names.items():
            np.testing.assert_allclose(arrays[f"{name}.weight"].T, layer.weight.detach(), atol=2e-5)
            np.testing.assert_allclose(arrays[f"{name}.bias"], layer.bias.detach(), atol=2e-5)


def test_the_loss_is_the_mean_of_weighted_losses():
    pack = small_pack("train.batch_size=2", steps=90)
    pack.agent.online.mean.zero_(), pack.agent.target.mean.zero_()
    batch = first_slots(pack, 2)._replace(rewards=np.sqrt(np.float32([[1, 3]])))  # squared errors of 1 and 3
    pack.agent.learn(batch, np.float32([[1, 0.5]]), lr=0)
    assert pack.agent.take_metrics()[0]["train/loss"] == pytest.approx(1.25)


def test_a_hard_target_stands_still_until_it_is_copied():
    pack = small_pack("algo=noisy", steps=90)
    agent, before = pack.agent, [tensor.clone() for tensor in pack.agent.target.tensors]
    agent.learn(first_slots(pack, 11), np.ones((1, 11), np.float32), lr=0.1)
    assert all(map(torch.equal, agent.target.tensors, before))
    assert not any(map(torch.equal, agent.online.tensors, before))
    agent.copy_target()
    assert all(map(torch.equal, agent.target.tensors, agent.online.tensors))
