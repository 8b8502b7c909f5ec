"""The Q-network, as a function of its weights: it holds none itself, and knows nothing of noise."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from dqn_lab.agent.dense import Layer, dense
from dqn_lab.agent.encoders import Encoder, make_encoder
from dqn_lab.agent.heads import Head
from dqn_lab.agent.inputs import Inputs
from dqn_lab.agent.layout import Array, Layout, NamedWeights
from dqn_lab.agent.losses import midpoints
from dqn_lab.config.schema import NetworkConfig
from dqn_lab.envs.task import Task

_COSINES = 64  # in IQN's embedding of a fraction


class Network:
    """Inputs, a torso, then an action stream and, if dueling, a value stream. A head reads the outputs."""

    def __init__(
        self, config: NetworkConfig, task: Task, head: Head, *, seeds: int, device: torch.device, bf16: bool = False
    ) -> None:
        self._actions, self._head = task.actions, head
        self.inputs = Inputs(task, standardize=config.standardize, seeds=seeds, device=device)
        self.encoder = make_encoder(config, self.inputs, device, bf16=bf16)
        widths = [self.encoder.outputs, *config.hidden]
        fork = len(config.hidden) - (config.stream_layers if config.dueling or head.is_implicit else 0)

        def hidden(name: str, widths: Sequence[int]) -> list[Layer]:
            return [
                Layer(f"{name}.{depth}", *size, relu=True, normed=config.layer_norm, bf16=bf16)
                for depth, size in enumerate(pairwise(widths))
            ]

        def stream(name: str, outputs: int) -> list[Layer]:
            last = Layer(f"{name}.out", widths[-1], outputs, relu=False, normed=False)  # values stay in float32
            return [*hidden(name, widths[fork:]), last]

        width = 1 if head.is_implicit else head.width
        self.torso = hidden("torso", widths[: fork + 1])
        self.embedding = [Layer("embedding", _COSINES, widths[fork], relu=True, normed=False)] * head.is_implicit
        self.action_stream = stream("action", task.actions * width)
        self.value_stream = stream("value", width) if config.dueling else []
        self.layers = self.torso + self.embedding + self.action_stream + self.value_stream
        self.parts: list[Encoder | Layer] = [self.encoder, *self.layers]
        self.layout = Layout({name: shape for part in self.parts for name, shape in part.shapes.items()})
        self._frequencies = torch.arange(_COSINES, device=device) * torch.pi

    def __call__(self, weights: NamedWeights, observations: Array, fractions: Tensor | None = None) -> Array:
        """Rows [seed, batch, feature] to [seed, batch, action, head width].

        An implicit head's outputs are the quantiles at `fractions`, [seed, batch, width], or else at even ones.
        """
        features = self.encoder(weights, observations)
        if not (self.embedding or self.value_stream):  # with no fork, all the layers can go together
            return self._by_action(dense(self.layers, weights, features))
        features = dense(self.torso, weights, features)
        if not self.embedding:
            return self._streams(weights, features)
        seeds, batch = features.shape[:2]
        if fractions is None:  # the same for every item, so they are embedded once
            fractions = midpoints(self._head.width, self._frequencies.device).expand(seeds, 1, -1)
        angles = (fractions[..., None] * self._frequencies).flatten(1, 2)
        in_numpy = isinstance(weights[self.embedding[0].weight], np.ndarray)  # whose cosine is three times as fast
        cosines = np.cos(angles.numpy()) if in_numpy else angles.cos()
        embedded = torch.as_tensor(dense(self.embedding, weights, cosines)).reshape(*fractions.shape, -1)
        outputs = self._streams(weights, (torch.as_tensor(features)[:, :, None] * embedded).flatten(1, 2))
        return torch.as_tensor(outputs).reshape(seeds, batch, -1, self._actions).mT.contiguous()

    def _by_action(self, outputs: Array) -> Array:
        return outputs.reshape(outputs.shape[0], outputs.shape[1], self._actions, -1)

    def _streams(self, weights: NamedWeights, features: Array) -> Array:
        outputs = self._by_action(dense(self.action_stream, weights, features))
        if self.value_stream:
            return dueling(dense(self.value_stream, weights, features), outputs)
        return outputs


def dueling(value: Array, advantages: Array) -> Array:
    """V + A − mean_a A, for V [seed, batch, width] and A [seed, batch, action, width]."""
    return advantages + (value - advantages.sum(2) / advantages.shape[2])[:, :, None]
