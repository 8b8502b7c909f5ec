"""Dense layers for a whole pack: in NumPy where the weights are NumPy arrays, and otherwise in torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import layer_norm

from dqn_lab.agent.activations import (
    NORM_EPS,
    add_bias,
    back_through_bias,
    back_through_norm,
    norm_and_relu,
    one_item_through,
)
from dqn_lab.agent.layout import Array, NamedWeights, Tracked
from dqn_lab.agent.products import bf16_product, is_worth_bf16, product


class Layer:
    """A product and a bias, then LayerNorm and ReLU where asked for. With `bf16`, a large product is in bfloat16."""

    def __init__(self, name: str, inputs: int, outputs: int, *, relu: bool, normed: bool, bf16: bool = False) -> None:
        self.inputs, self.outputs, self.relu, self.normed, self._bf16 = inputs, outputs, relu, normed, bf16
        self.weight, self.bias = f"{name}.weight", f"{name}.bias"
        self._gain, self._shift = f"{name}.norm_gain", f"{name}.norm_shift"
        self.shapes = {self.weight: (inputs, outputs), self.bias: (outputs,)}
        if normed:
            self.shapes |= {self._gain: (outputs,), self._shift: (outputs,)}

    def initial_weights(self, source: np.random.Generator) -> dict[str, np.ndarray]:
        """One seed's, from the same distributions as `nn.Linear` and `nn.LayerNorm`."""
        bound = self.inputs**-0.5
        weights = {name: source.uniform(-bound, bound, self.shapes[name]) for name in (self.weight, self.bias)}
        if self.normed:
            weights |= {self._gain: np.ones(self.outputs), self._shift: np.zeros(self.outputs)}
        return weights

    def matrix(self, weights: NamedWeights) -> Array:
        """[seed, in, out]."""
        return weights[self.weight]

    def in_torch(self, weights: NamedWeights, inputs: Tensor) -> Tensor:
        matrix, bias = self.matrix(weights), weights[self.bias][:, None]
        if self._uses_bf16(inputs):
            outputs = torch.bmm(inputs.bfloat16(), matrix.bfloat16()) + bias
        else:
            outputs = torch.baddbmm(bias, inputs, matrix)
        if self.normed:
            standard = layer_norm(outputs, (self.outputs,), eps=NORM_EPS)
            outputs = torch.addcmul(weights[self._shift][:, None], standard, weights[self._gain][:, None])
        result: Tensor = outputs.relu_() if self.relu else outputs
        return result

    def forward(self, weights: NamedWeights, inputs: np.ndarray) -> tuple[np.ndarray, tuple[Array, ...]]:
        """The outputs, and what `backward` needs."""
        matrix, bias, relu = self.matrix(weights), weights[self.bias], self.relu and not self.normed
        factors: tuple[Array, Array] = inputs, matrix
        if inputs.shape[1] == 1:
            outputs = one_item_through(inputs, matrix, bias, relu)
        elif self._bf16 and self._uses_bf16(inputs):
            factors = _rounded(inputs), _rounded(matrix)
            add_bias(outputs := bf16_product(*factors).float().numpy(), bias, relu)
        else:
            add_bias(outputs := product(inputs, matrix), bias, relu)
        if not self.normed:
            return outputs, (*factors, outputs)
        activations, scales = norm_and_relu(outputs, weights[self._gain], weights[self._shift])
        return activations, (*factors, activations, outputs, scales)

    def backward(self, weights: Tracked, gradient: np.ndarray, kept: tuple[Array, ...], *, go_on: bool) -> Array:
        """Write the weights' gradients, and if asked to go on, return the inputs'. Overwrites `gradient`."""
        (inputs, matrix, outputs, *norm), of = kept, weights.gradients
        if self.normed:
            back_through_bias(gradient, outputs, True, of[self._shift])
            back_through_norm(gradient, norm[0], norm[1], weights[self._gain], of[self._gain])
        back_through_bias(gradient, outputs, self.relu and not self.normed, of[self.bias])
        if isinstance(matrix, np.ndarray):
            product(inputs.mT, gradient, self.matrix(of))
            return product(gradient, matrix.mT) if go_on else None
        rounded = _rounded(gradient)
        torch.from_numpy(self.matrix(of)).copy_(bf16_product(inputs.mT, rounded))
        return bf16_product(rounded, matrix.mT).float().numpy() if go_on else None

    def _uses_bf16(self, inputs: Array) -> bool:
        return self._bf16 and is_worth_bf16(inputs.shape[1], self.inputs, self.outputs)


def dense(layers: Sequence[Layer], weights: NamedWeights, activations: Array) -> Array:
    """[seed, batch, in] through the layers. The result is a tensor if the weights are tensors, or are tracked."""
    if not layers:
        return activations
    if not isinstance(weights[layers[0].weight], np.ndarray):
        for layer in layers:
            activations = layer.in_torch(weights, activations)
        return activations
    if isinstance(weights, Tracked):
        return _Layers.apply(torch.as_tensor(activations), weights.anchor, layers, weights)  # type: ignore[no-untyped-call]
    activations = np.asarray(activations)
    for layer in layers:
        activations, _ = layer.forward(weights, activations)
    return activations


class _Layers(torch.autograd.Function):
    """All the layers are one node, since each node costs autograd as much as a small layer's arithmetic."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, anchor: Tensor, layers: Sequence[Layer], weights: Tracked) -> Tensor:
        activations = inputs.numpy()  # autograd is off in here, so no `detach`
        context.weights, context.steps = weights, []
        for layer in layers:
            activations, kept = layer.forward(weights, activations)
            context.steps.append((layer, kept))
        return torch.from_numpy(activations)

    @staticmethod
    def backward(context: Any, *incoming: Tensor) -> tuple[Tensor | None, ...]:
        gradient, steps, is_inner = incoming[0].numpy().copy(), context.steps, context.needs_input_grad[0]
        while steps:
            layer, kept = steps.pop()
            gradient = layer.backward(context.weights, gradient, kept, go_on=is_inner or bool(steps))
        return torch.from_numpy(gradient) if is_inner else None, None, None, None


def _rounded(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array).bfloat16()
