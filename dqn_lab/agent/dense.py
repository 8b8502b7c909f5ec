"""Dense layers for a whole pack, with ReLUs between them: the one place where devices differ.

On the CPU the products go through NumPy, on the tensors' own memory. Its BLAS is called once a
seed, so a seed's bits never depend on the pack, and at these sizes it is about twice as fast.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dqn_lab.compiled import compiled

# Networks run on tensors, and on the CPU also on NumPy views of them, which cost less per call.
Array = Any


def dense(inputs: Array, weights: Sequence[Array], biases: Sequence[Array], *, last_relu: bool) -> Array:
    """[seed, batch, in] × [seed, in, out] + [seed, out], layer after layer. The result is of the weights' kind."""
    if isinstance(weights[0], np.ndarray):
        return _activations(np.asarray(inputs), weights, biases, last_relu)[-1]
    if weights[0].is_cpu and not torch.compiler.is_exporting():
        return _HostDense.apply(inputs, last_relu, *weights, *biases)  # type: ignore[no-untyped-call]
    return device_dense(inputs, weights, biases, last_relu=last_relu)


def device_dense(inputs: Tensor, weights: Sequence[Tensor], biases: Sequence[Tensor], *, last_relu: bool) -> Tensor:
    for depth, (weight, bias) in enumerate(zip(weights, biases, strict=True), 1):
        inputs = torch.baddbmm(bias[:, None], inputs, weight)
        if last_relu or depth < len(weights):
            inputs = inputs.relu_()
    return inputs


class _HostDense(torch.autograd.Function):
    """All the layers are one node, since each node costs autograd as much as a small layer's arithmetic."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, last_relu: bool, *parameters: Tensor) -> Tensor:
        arrays = [parameter.numpy() for parameter in parameters]  # autograd is off in here, so no `detach`
        weights, biases = arrays[: len(arrays) // 2], arrays[len(arrays) // 2 :]
        activations = _activations(inputs.numpy(), weights, biases, last_relu)
        context.kept = activations, weights, last_relu
        return torch.from_numpy(activations[-1])

    @staticmethod
    def backward(context: Any, *incoming: Tensor) -> tuple[Tensor | None, ...]:
        activations, weights, relu = context.kept
        gradient, of_weights, of_biases = incoming[0].contiguous().numpy(), [], []
        for depth in reversed(range(len(weights))):
            gradient, of_bias = _through_relu_and_bias(gradient, activations[depth + 1], relu)
            of_weights.append(torch.from_numpy(activations[depth].mT @ gradient))
            of_biases.append(torch.from_numpy(of_bias))
            if depth or context.needs_input_grad[0]:
                # NumPy has no fast path for a product whose inner size is 1.
                product = np.multiply if weights[depth].shape[2] == 1 else np.matmul
                gradient, relu = product(gradient, weights[depth].mT), True
        of_inputs = torch.from_numpy(gradient) if context.needs_input_grad[0] else None
        return of_inputs, None, *reversed(of_weights), *reversed(of_biases)


def _activations(
    inputs: np.ndarray, weights: Sequence[np.ndarray], biases: Sequence[np.ndarray], last_relu: bool
) -> list[np.ndarray]:
    """The inputs, and then each layer's outputs."""
    activations = [inputs]
    for weight, bias in zip(weights, biases, strict=True):
        outputs = activations[-1] @ weight
        _add_bias_and_relu(outputs, np.ascontiguousarray(bias), last_relu or len(activations) < len(weights))
        activations.append(outputs)
    return activations


@compiled
def _add_bias_and_relu(outputs: np.ndarray, bias: np.ndarray, relu: bool) -> None:
    floor = np.float32(0 if relu else -np.inf)
    for seed in range(outputs.shape[0]):
        for item in range(outputs.shape[1]):
            for unit in range(outputs.shape[2]):
                value = outputs[seed, item, unit] + bias[seed, unit]
                outputs[seed, item, unit] = floor if value < floor else value  # lets NaN through


@compiled
def _through_relu_and_bias(incoming: np.ndarray, outputs: np.ndarray, relu: bool) -> tuple[np.ndarray, np.ndarray]:
    seeds, batch, units = incoming.shape
    gradient, bias_gradient = np.empty_like(incoming), np.zeros((seeds, units), np.float32)
    floor = np.float32(0 if relu else -np.inf)
    for seed in range(seeds):
        for item in range(batch):
            for unit in range(units):
                value = incoming[seed, item, unit]
                passed = np.float32(0) if outputs[seed, item, unit] <= floor else value
                gradient[seed, item, unit] = passed
                bias_gradient[seed, unit] += passed
    return gradient, bias_gradient
