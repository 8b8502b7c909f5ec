"""One seed's trained network, on the CPU and without noise."""

from dataclasses import replace

import numpy as np
import torch

from dqn_lab.agent.heads import make_head
from dqn_lab.agent.losses import take_action
from dqn_lab.agent.network import Network
from dqn_lab.config.schema import Config
from dqn_lab.envs.task import Task


class Policy:
    def __init__(self, config: Config, task: Task, arrays: dict[str, np.ndarray]) -> None:
        self.task = task
        self.head = make_head(replace(config, seed=config.seed[:1], device="cpu"))
        self.network = Network(config.network, task, self.head, seeds=1, device=torch.device("cpu"))
        self.head.restore_arrays(0, arrays, prefix="head.")
        self.network.inputs.restore_arrays(0, arrays, prefix="inputs.")
        self.weights = {name: arrays[name][None] for name in self.network.layout.shapes}

    def values(self, observations: np.ndarray) -> np.ndarray:
        """Rows [batch, feature] to action values [batch, action], which are `FORBIDDEN` where a mask says so."""
        values = self.head.host_values(self.network(self.weights, observations[None]))[0]
        allowed: np.ndarray = self.network.inputs.masked(values, observations)
        return allowed

    def distribution(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The greedy actions' returns and their probabilities, each [batch, atom]. A scalar head has no atoms."""
        outputs = torch.as_tensor(self.network(self.weights, observations[None]))
        greedy = take_action(outputs, torch.from_numpy(self.values(observations).argmax(-1))[None])
        atoms, probabilities = self.head.distribution(greedy)
        return atoms[0].numpy(), probabilities[0].numpy()
