"""The one agent. Every variant is a choice of its parts."""

import numpy as np
import torch
from torch import Tensor

from dqn_lab.agent.exploration import Exploration
from dqn_lab.agent.heads import Assessment, make_head
from dqn_lab.agent.layout import Array
from dqn_lab.agent.losses import bootstrap, munchausen, take_action
from dqn_lab.agent.means import RunningMeans
from dqn_lab.agent.network import Network
from dqn_lab.agent.noise import NOISES, initial_sigma
from dqn_lab.agent.optimizers import OPTIMIZERS, clip_each_seed
from dqn_lab.agent.transfer import Graphed, is_host, sent
from dqn_lab.agent.weights import Weights, initial_means
from dqn_lab.config.schema import Config
from dqn_lab.envs.outcome import Outcome
from dqn_lab.envs.task import Task
from dqn_lab.replay.storage import Batch
from dqn_lab.state import State, Stateful

_DENORMAL = 5e-324


class Agent(Stateful):
    """Acts and learns for every seed of a pack at once."""

    saved = ("online", "target", "head", "inputs", "noise", "optimizer", "exploration", "means")

    def __init__(self, config: Config, task: Task) -> None:
        seeds, self._device = config.seed, torch.device(config.device)
        self._config, self._on_host = config, is_host(self._device)
        self.head = make_head(config)
        bf16 = config.train.precision == "bf16"
        self.network = Network(config.network, task, self.head, seeds=len(seeds), device=self._device, bf16=bf16)
        self.inputs = self.network.inputs

        self.noise, sigma = None, None
        if config.network.noisy:
            self.noise = NOISES[config.network.noise](self.network, seeds, self._device)
            sigma = initial_sigma(self.network, config.network.sigma0).repeat(len(seeds), 1).to(self._device)
        means = initial_means(self.network, seeds).to(self._device)
        self.online = Weights(self.network, means, sigma, self.noise)
        self.target = self.online.copy()

        self.optimizer = OPTIMIZERS[config.train.optimizer](self.online.tensors, config.train.optimizer_eps)
        self.exploration = Exploration(seeds, config.env.num_envs, config.algo.epsilon.zipf)
        self.means = RunningMeans(len(seeds), self._device)
        self._no_values = np.zeros((len(seeds), config.env.num_envs, task.actions), np.float32)

        self._given: dict[str, np.ndarray] = {}  # a graph reads its inputs from here
        self._acting_graph = self._learning_graph = None
        if config.cuda_graphs and not self._on_host:
            self._acting_graph = Graphed(self._device_values, self._device)
            self._learning_graph = Graphed(self._descend, self._device)

    def act(self, observations: np.ndarray, epsilon: float) -> np.ndarray:
        """[seed, lane, feature] to actions [seed, lane]."""
        if epsilon >= 1:
            values = self._no_values
        elif self._on_host:
            values = self.head.host_values(self.network(self.online.draw(), observations))
        else:
            self._given["seen"] = observations
            values = (self._acting_graph or self._device_values)().cpu().numpy()
        return self.exploration.choose(self.inputs.masked(values, observations), epsilon)

    def observe(self, outcome: Outcome) -> None:
        self.inputs.observe(outcome.observations)
        self.exploration.observe(outcome.endings)

    def learn(self, batch: Batch, loss_weights: np.ndarray, lr: float) -> Assessment:
        """One step down the mean of `loss_weights` × each item's loss."""
        self._given.update(batch._asdict(), loss_weights=loss_weights)
        self.optimizer.prepare(lr)
        # The moments of dead units decay into denormal numbers, which are slow. Other threads would not flush them.
        was_flushing = _DENORMAL * 2 == 0
        torch.set_flush_denormal(self._config.threads == 1)
        try:
            assessment = (self._learning_graph or self._descend)()
        finally:
            torch.set_flush_denormal(was_flushing)
        self.means.add(assessment.statistics)
        return assessment

    def copy_target(self) -> None:
        self.target.follow(self.online)

    def take_metrics(self) -> list[dict[str, float]]:
        """For each seed: means over the updates since the last call, and where things stand now."""
        rows = [{f"train/{name}": mean for name, mean in means.items()} for means in self.means.take()]
        for row, metrics in enumerate(rows):
            metrics |= self.head.metrics(row)
            if self.online.sigma is not None:
                noisy_weights = sum((layer.inputs + 1) * layer.outputs for layer in self.network.layers)
                sizes = self.online.sigma[row].abs().cpu().numpy()
                metrics["train/sigma"] = float(sizes.sum(dtype=float)) / noisy_weights
        return rows

    def policy_arrays(self, row: int) -> dict[str, np.ndarray]:
        """One seed's weights by name: what `Policy` takes, and `policy.safetensors` holds."""
        parts: dict[str, Stateful] = {"head": self.head, "inputs": self.inputs}
        arrays = {f"{kind}.{name}": array for kind, part in parts.items() for name, array in part.arrays(row).items()}
        for suffix, flat in zip(("", "_sigma"), self.online.tensors, strict=False):
            named = self.network.layout.unpack(flat[row : row + 1].cpu())
            arrays |= {name + suffix: view[0].numpy().copy() for name, view in named.items()}
        return arrays

    def state(self, row: int) -> State:
        # The weights are saved flat, so the layout goes with them: a later version can then tell, and migrate.
        return super().state(row) | {"layout": self.network.layout.description}

    def restore(self, row: int, state: State) -> None:
        if state["layout"] != self.network.layout.description:
            raise ValueError("the saved weights are laid out for another network")
        super().restore(row, state)

    def _device_values(self) -> Tensor:
        return self.head.values(self.network(self.online.draw(), self._rows("seen")))

    def _descend(self) -> Assessment:
        train, loss_weights = self._config.train, self._tensor("loss_weights")
        losses, errors, statistics = self._assess()
        gradients = self.online.gradients(losses, loss_weights / loss_weights.shape[1])
        if train.max_grad_norm is not None:
            clip_each_seed(gradients, train.max_grad_norm)
        self.optimizer.step(gradients)
        if train.tau < 1:
            self.target.follow(self.online, train.tau)
        losses = losses.detach()
        return Assessment(losses, errors, {"loss": loss_weights * losses, **statistics})

    def _assess(self) -> Assessment:
        algo, network, head = self._config.algo, self.network, self.head
        observations, next_observations = self._rows("observations"), self._rows("next_observations")
        actions, rewards, discounts = self._tensor("actions"), self._tensor("rewards"), self._tensor("discounts")

        def values_of(outputs: Array, rows: Array) -> Tensor:
            values: Tensor = self.inputs.masked(head.values(torch.as_tensor(outputs)), rows)
            return values

        # The target goes first: the online network's noise must stay in place for the backward pass.
        target = self.target.draw()
        evaluator = selector = torch.as_tensor(network(target, next_observations, head.draw_fractions()))
        online = self.online.draw()
        if algo.double or head.is_implicit:  # an implicit head must not choose by the draws that it then learns from
            selector = network(online if algo.double else target, next_observations)
        next_values = values_of(selector, next_observations)
        if algo.munchausen:
            values = values_of(network(target, observations), observations)
            rewards, next_policy = munchausen(rewards, discounts, actions, values, next_values, algo.soft)
            next_outputs = head.mix(evaluator, next_policy)
        else:
            next_outputs = bootstrap(next_values, evaluator)
        outputs = take_action(network(self.online.tracked, observations, head.draw_fractions()), actions)
        return head.assess(outputs, next_outputs, rewards, discounts)

    def _rows(self, name: str) -> Array:
        return self._given[name] if self._on_host else self._tensor(name)

    def _tensor(self, name: str) -> Tensor:
        return sent(lambda: self._given[name], self._device)
