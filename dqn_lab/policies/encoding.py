"""Observations in the environment's own terms to the agent's rows, a batch at a time and in torch, for ONNX to trace.

Training does the same one observation at a time, with Gymnasium's own flattening. A test holds the two together.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from dqn_lab.envs.task import Space, Task, leaves

_CHOICES = (spaces.Discrete, spaces.MultiDiscrete)


class Input(NamedTuple):
    name: str
    shape: tuple[int, ...]  # of one item
    dtype: np.dtype[Any]


class Encoding:
    def __init__(self, space: Space, task: Task) -> None:
        self._task = task
        self._leaves = [leaf for _, leaf, _ in leaves(space)]
        stacked = (task.stack,) * (task.stack > 1)
        self.inputs = [
            Input(name, stacked + (leaf.shape or ()), np.dtype(leaf.dtype)) for name, leaf, _ in leaves(space)
        ]
        if task.has_mask:
            self.inputs.append(Input("action_mask", (task.actions,), np.dtype(np.int8)))

    def outside_its_space(self, arrays: Sequence[np.ndarray]) -> str | None:
        """The name of an input with a choice that has no place in its one-hot code."""
        for leaf, array, each in zip(self._leaves, arrays, self.inputs, strict=False):
            if isinstance(leaf, _CHOICES) and ((array < leaf.start) | (array >= leaf.start + _sizes(leaf))).any():
                return each.name
        return None

    def rows(self, tensors: Sequence[Tensor]) -> Tensor:
        """One tensor [batch, ...] for each of `inputs`, to rows [batch, feature] in float32."""
        task, parts = self._task, []
        for leaf, tensor in zip(self._leaves, tensors, strict=False):
            values = tensor.reshape(-1, task.stack, math.prod(leaf.shape or ()))
            if isinstance(leaf, _CHOICES):
                sizes = np.ravel(_sizes(leaf)).tolist()
                for index, (start, size) in enumerate(zip(np.ravel(leaf.start).tolist(), sizes, strict=True)):
                    parts.append(values[..., index, None].long() == torch.arange(start, start + size))
            else:
                parts.append(values)
        if task.has_mask:
            parts.append(tensors[-1][:, None].expand(-1, task.stack, -1))
        return torch.cat([part.float() for part in parts], -1).flatten(1)


def _sizes(space: Any) -> Any:
    return space.n if isinstance(space, spaces.Discrete) else space.nvec
