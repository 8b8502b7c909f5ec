"""A first convolution as a dense layer on the image's patches. On a small image, that beats torch by far."""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import unfold

from dqn_lab.agent.dense import Layer, dense
from dqn_lab.agent.inputs import Inputs
from dqn_lab.agent.layout import Array, NamedWeights
from dqn_lab.compiled import compiled


class PatchConvolution(Layer):
    """A convolution and its ReLU, on the CPU, with the weights in the shape that `nn.Conv2d` gives them."""

    def __init__(self, name: str, convolution: nn.Conv2d, inputs: Inputs) -> None:
        super().__init__(name, convolution.weight[0].numel(), convolution.out_channels, relu=True, normed=False)
        places = inputs.pixels(torch.arange(inputs.task.observation_size, dtype=torch.float64)[None])
        patches = unfold(places, convolution.kernel_size, stride=convolution.stride)
        self._places = patches[0].T.flatten().numpy().astype(np.uint32)  # in a row, of each patch's pixels in turn
        self._scale = np.float32(inputs.pixel_scale)

    def __call__(self, weights: NamedWeights, rows: np.ndarray) -> Array:
        """Rows [seed, batch, feature] to feature maps [seed, batch, height × width × channel]."""
        patches = _pick(rows, self._places, self._scale).reshape(len(rows), -1, self.inputs)
        return dense([self], weights, patches).reshape(*rows.shape[:2], -1)

    def matrix(self, weights: NamedWeights) -> Array:
        return weights[self.weight].reshape(-1, self.outputs, self.inputs).mT


@compiled
def _pick(rows: np.ndarray, places: np.ndarray, scale: np.float32) -> np.ndarray:
    seeds, batch, size = rows.shape
    picked, row = np.empty((seeds, batch, len(places)), np.float32), np.empty(size, np.float32)
    for seed in range(seeds):
        for item in range(batch):
            for index in range(size):
                row[index] = rows[seed, item, index] * scale
            for index in range(len(places)):
                picked[seed, item, index] = row[places[index]]
    return picked
