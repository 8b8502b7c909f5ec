"""A dense layer for a whole pack, with or without a ReLU: the one place where devices differ.

On the CPU the products go through NumPy, on the tensors' own memory. Its BLAS is called once a
seed, so a seed's bits never depend on the pack, and at these sizes it is about twice as fast.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from dqn_lab.compiled import compiled

# Networks run on tensors, and on the CPU also on NumPy views of them, which cost less per call.
Array = Any


def dense(inputs: Array, weight: Array, bias: Array, *, relu: bool) -> Array:
    """[seed, batch, in] × [seed, in, out] + [seed, out]. The result is of `weight`'s kind."""
    if isinstance(weight, np.ndarray):
        return _forward(np.asarray(inputs), weight, bias, relu)
    if weight.is_cpu and not torch.compiler.is_exporting():
        return _HostDense.apply(inputs, weight, bias, relu)  # type: ignore[no-untyped-call]
    return device_dense(inputs, weight, bias, relu)


def device_dense(inputs: Tensor, weight: Tensor, bias: Tensor, relu: bool) -> Tensor:
    outputs = torch.baddbmm(bias[:, None], inputs, weight)
    return outputs.relu_() if relu else outputs


class _HostDense(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, relu: bool) -> Tensor:
        # Autograd is off in here, so `numpy` needs no `detach`.
        host_inputs, host_weight = inputs.numpy(), weight.numpy()
        outputs = _forward(host_inputs, host_weight, bias.numpy(), relu)
        context.kept = host_inputs, host_weight, outputs, relu
        return torch.from_numpy(outputs)

    @staticmethod
    def backward(context: Any, *incoming: Tensor) -> tuple[Tensor | None, Tensor, Tensor, None]:
        inputs, weight, outputs, relu = context.kept
        gradient, bias_gradient = _through_relu_and_bias(incoming[0].contiguous().numpy(), outputs, relu)
        input_gradient = None
        if context.needs_input_grad[0]:
            # NumPy has no fast path for a product whose inner size is 1.
            product = np.multiply if weight.shape[2] == 1 else np.matmul
            input_gradient = torch.from_numpy(product(gradient, weight.mT))
        return input_gradient, torch.from_numpy(inputs.mT @ gradient), torch.from_numpy(bias_gradient), None


def _forward(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray, relu: bool) -> np.ndarray:
    outputs: np.ndarray = inputs @ weight
    _add_bias_and_relu(outputs, np.ascontiguousarray(bias), relu)
    return outputs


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
