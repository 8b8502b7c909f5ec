"""The Q-network, as a function of its weights: it holds none itself, and knows nothing of noise."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch.nn.functional import layer_norm

from dqn_lab.agent.dense import Array, dense
from dqn_lab.agent.layout import Layout, NamedWeights
from dqn_lab.config.schema import NetworkConfig
from dqn_lab.envs.making import Task


class Layer:
    """A dense layer, then LayerNorm and ReLU where asked for."""

    def __init__(self, name: str, inputs: int, outputs: int, *, relu: bool, normed: bool) -> None:
        self.inputs, self.outputs, self._relu, self._normed = inputs, outputs, relu, normed
        self.weight, self.bias = f"{name}.weight", f"{name}.bias"
        self._gain, self._shift = f"{name}.norm_gain", f"{name}.norm_shift"
        self.shapes = {self.weight: (inputs, outputs), self.bias: (outputs,)}
        if normed:
            self.shapes |= {self._gain: (outputs,), self._shift: (outputs,)}

    def initial_weights(self, source: np.random.Generator) -> dict[str, np.ndarray]:
        """One seed's, from the same distributions as `nn.Linear` and `nn.LayerNorm`."""
        bound = self.inputs**-0.5
        weights = {name: source.uniform(-bound, bound, self.shapes[name]) for name in (self.weight, self.bias)}
        if self._normed:
            weights |= {self._gain: np.ones(self.outputs), self._shift: np.zeros(self.outputs)}
        return weights

    def __call__(self, weights: NamedWeights, inputs: Array) -> Array:
        if not self._normed:
            return dense(inputs, weights[self.weight], weights[self.bias], relu=self._relu)
        outputs = torch.as_tensor(dense(inputs, weights[self.weight], weights[self.bias], relu=False))
        gain, shift = (torch.as_tensor(weights[name][:, None]) for name in (self._gain, self._shift))
        return torch.addcmul(shift, layer_norm(outputs, (self.outputs,)), gain).relu_()


class Network:
    """A torso, then an action stream and, if dueling, a value stream. A head reads the outputs."""

    def __init__(self, config: NetworkConfig, task: Task, head_width: int) -> None:
        self._output_shape = (task.actions, head_width)
        widths = [task.observation_size, *config.hidden]
        fork = len(config.hidden) - (config.stream_layers if config.dueling else 0)

        def hidden(name: str, widths: Sequence[int]) -> list[Layer]:
            sizes = enumerate(pairwise(widths))
            return [Layer(f"{name}.{depth}", *size, relu=True, normed=config.layer_norm) for depth, size in sizes]

        def stream(name: str, outputs: int) -> list[Layer]:
            last = Layer(f"{name}.out", widths[-1], outputs, relu=False, normed=False)
            return [*hidden(name, widths[fork:]), last]

        self.torso = hidden("torso", widths[: fork + 1])
        self.action_stream = stream("action", task.actions * head_width)
        self.value_stream = stream("value", head_width) if config.dueling else []
        self.layers = self.torso + self.action_stream + self.value_stream
        self.layout = Layout({name: shape for layer in self.layers for name, shape in layer.shapes.items()})

    def __call__(self, weights: NamedWeights, observations: Array) -> Array:
        """[seed, batch, feature] to [seed, batch, action, head width]."""
        features = _through(self.torso, weights, observations)
        outputs = _through(self.action_stream, weights, features)
        outputs = outputs.reshape(*outputs.shape[:2], *self._output_shape)
        if self.value_stream:
            return dueling(_through(self.value_stream, weights, features), outputs)
        return outputs


def dueling(value: Array, advantages: Array) -> Array:
    """V + A − mean_a A, for V [seed, batch, width] and A [seed, batch, action, width]."""
    return advantages + (value - advantages.sum(2) / advantages.shape[2])[:, :, None]


def _through(layers: list[Layer], weights: NamedWeights, activations: Array) -> Array:
    for layer in layers:
        activations = layer(weights, activations)
    return activations
