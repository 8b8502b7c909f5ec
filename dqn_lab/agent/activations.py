"""What follows a layer's product on the CPU, in one pass each way: the bias, LayerNorm and the ReLU.

Activations are [seed, batch, unit], and weights [seed, unit]. Weights are copied first, so that the loops vectorise.
"""

import numpy as np

from dqn_lab.compiled import compiled, compiled_sums

NORM_EPS = 1e-5


@compiled
def add_bias(products: np.ndarray, biases: np.ndarray, relu: bool) -> None:
    seeds, batch, units = products.shape
    floor, bias = np.float32(0 if relu else -np.inf), np.empty(units, np.float32)
    for seed in range(seeds):
        for unit in range(units):
            bias[unit] = biases[seed, unit]
        for item in range(batch):
            for unit in range(units):
                value = products[seed, item, unit] + bias[unit]
                products[seed, item, unit] = floor if value < floor else value  # lets NaN through


@compiled
def one_item_through(inputs: np.ndarray, matrices: np.ndarray, biases: np.ndarray, relu: bool) -> np.ndarray:
    """The product as well, for a batch of one, where a call to BLAS costs more than the arithmetic."""
    seeds, features, units = matrices.shape
    products = np.zeros((seeds, 1, units), np.float32)
    for seed in range(seeds):
        matrix, sums = np.ascontiguousarray(matrices[seed]), products[seed, 0]
        for feature in range(features):
            value = inputs[seed, 0, feature]
            if value != 0:  # after a ReLU, half are
                for unit in range(units):
                    sums[unit] += value * matrix[feature, unit]
    add_bias(products, biases, relu)
    return products


@compiled
def back_through_bias(gradient: np.ndarray, outputs: np.ndarray, relu: bool, of_biases: np.ndarray) -> None:
    """Turn the outputs' gradient into the products', in place, and write the biases'."""
    seeds, batch, units = gradient.shape
    floor, of_bias = np.float32(0 if relu else -np.inf), np.empty(units, np.float32)
    for seed in range(seeds):
        of_bias[:] = 0
        for item in range(batch):
            for unit in range(units):
                value = gradient[seed, item, unit]
                gradient[seed, item, unit] = passed = np.float32(0) if outputs[seed, item, unit] <= floor else value
                of_bias[unit] += passed
        for unit in range(units):
            of_biases[seed, unit] = of_bias[unit]


@compiled_sums
def norm_and_relu(values: np.ndarray, gains: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardise each item's values in place. Gives the outputs, and 1 / deviation as [seed, batch]."""
    seeds, batch, units = values.shape
    outputs, scales = np.empty_like(values), np.empty((seeds, batch), np.float32)
    zero, share = np.float32(0), np.float32(1 / units)
    for seed in range(seeds):
        gain, shift = gains[seed].copy(), shifts[seed].copy()
        for item in range(batch):
            total = squares = zero
            for unit in range(units):
                total += values[seed, item, unit]
            for unit in range(units):
                values[seed, item, unit] = centred = values[seed, item, unit] - total * share
                squares += centred * centred
            scales[seed, item] = np.float32(1) / np.sqrt(squares * share + np.float32(NORM_EPS))
        for item in range(batch):
            scale = scales[seed, item]
            for unit in range(units):
                values[seed, item, unit] = standard = values[seed, item, unit] * scale
                value = standard * gain[unit] + shift[unit]
                outputs[seed, item, unit] = zero if value < zero else value
    return outputs, scales


@compiled_sums
def back_through_norm(
    gradient: np.ndarray, standard: np.ndarray, scales: np.ndarray, gains: np.ndarray, of_gains: np.ndarray
) -> None:
    """Turn the gradient of gain × standard into that of the values before LayerNorm, in place, and write the gains'."""
    seeds, batch, units = gradient.shape
    share = np.float32(1 / units)
    for seed in range(seeds):
        gain, of_gain = gains[seed].copy(), np.zeros(units, np.float32)
        for item in range(batch):
            total = along = np.float32(0)
            for unit in range(units):
                incoming, value = gradient[seed, item, unit], standard[seed, item, unit]
                of_gain[unit] += incoming * value
                total += incoming * gain[unit]
                along += incoming * gain[unit] * value
            scale = scales[seed, item]
            for unit in range(units):
                removed = (total + along * standard[seed, item, unit]) * share
                gradient[seed, item, unit] = (gradient[seed, item, unit] * gain[unit] - removed) * scale
        for unit in range(units):
            of_gains[seed, unit] = of_gain[unit]
