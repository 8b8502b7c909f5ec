"""One seed's trained network, on the CPU and without noise."""

import numpy as np
import torch

from dqn_lab.agent.heads import make_head
from dqn_lab.agent.losses import take_action
from dqn_lab.agent.network import Network
from dqn_lab.config.schema import Config
from dqn_lab.envs.making import Task


class Policy:
    def __init__(self, config: Config, task: Task, arrays: dict[str, np.ndarray]) -> None:
        self.task = task
        self.head = make_head(config.algo, 1, torch.device("cpu"))
        self.head.restore(0, {name.removeprefix("head."): array for name, array in arrays.items()})
        self.network = Network(config.network, task, self.head.width)
        self.weights = {name: arrays[name][None] for name in self.network.layout.shapes}

    def values(self, observations: np.ndarray) -> np.ndarray:
        """[batch, feature] float32 to action values [batch, action]."""
        values: np.ndarray = self.head.host_values(self.network(self.weights, observations[None]))[0]
        return values

    def distribution(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The greedy actions' returns and their probabilities, each [batch, atom]. A scalar head has no atoms."""
        outputs = torch.as_tensor(self.network(self.weights, observations[None]))
        greedy = take_action(outputs, self.head.values(outputs).argmax(-1))
        atoms, probabilities = self.head.distribution(greedy)
        return atoms[0].numpy(), probabilities[0].numpy()
