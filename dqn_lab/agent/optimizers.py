"""Optimisers over [seed, size] tensors. They work element by element, so seeds never mix.

`torch.optim` would give the same numbers, after a second of imports and at several times the cost a step.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from dqn_lab.agent.transfer import is_host, sent
from dqn_lab.state import Stateful


class Optimizer(Stateful, ABC):
    saved = ("moments", "steps")

    def __init__(self, parameters: list[Tensor], eps: float) -> None:
        seeds, size = parameters[0].shape
        by_kind = parameters[0].new_zeros(2, len(parameters), seeds, size)
        self.moments = by_kind.permute(2, 0, 1, 3)  # [seed, first or second, parameter, size]
        self.first, self.second = list(by_kind[0]), list(by_kind[1])
        self.steps = 0
        self._parameters, self._eps = parameters, eps
        self._settings = np.zeros(2, np.float32)

    def prepare(self, lr: float) -> None:
        """The host's part of a step, which a CUDA graph could not repeat."""
        self.steps += 1
        self._settings[:] = lr, self.steps

    def step(self, gradients: list[Tensor]) -> None:
        self._apply(gradients, *sent(lambda: self._settings, gradients[0].device).unbind())

    @abstractmethod
    def _apply(self, gradients: list[Tensor], lr: Tensor, count: Tensor) -> None: ...


class Adam(Optimizer):
    def _apply(self, gradients: list[Tensor], lr: Tensor, count: Tensor) -> None:
        torch._fused_adam_(
            self._parameters,
            gradients,
            self.first,
            self.second,
            [],
            [count] * len(gradients),
            lr=lr,
            beta1=0.9,
            beta2=0.999,
            weight_decay=0.0,
            eps=self._eps,
            amsgrad=False,
            maximize=False,
        )


class CentredRMSprop(Optimizer):
    """With the decay of 0.95 that the DQN papers use."""

    def _apply(self, gradients: list[Tensor], lr: Tensor, count: Tensor) -> None:
        for parameter, gradient, mean, square in zip(self._parameters, gradients, self.first, self.second, strict=True):
            mean.lerp_(gradient, 0.05)
            square.mul_(0.95).addcmul_(gradient, gradient, value=0.05)
            variance = torch.addcmul(square, mean, mean, value=-1).clamp_min_(0)  # rounding can undershoot
            parameter.addcdiv_(gradient.mul_(lr), variance.sqrt_().add_(self._eps), value=-1)


OPTIMIZERS: dict[str, type[Adam | CentredRMSprop]] = {"adam": Adam, "rmsprop": CentredRMSprop}


def clip_each_seed(gradients: Sequence[Tensor], max_norm: float) -> None:
    """Scale each seed's gradient, in place, so that its norm over all the tensors is at most `max_norm`."""
    if is_host(gradients[0].device):  # where asking which seeds need it costs no wait
        arrays = [gradient.numpy() for gradient in gradients]
        excess = np.sqrt(sum(np.vecdot(array, array) for array in arrays)) / max_norm
        for row in (excess > 1).nonzero()[0]:
            for array in arrays:
                array[row] *= 1 / excess[row]
        return
    norms = torch.stack([torch.linalg.vector_norm(gradient, dim=1) for gradient in gradients], 1)
    shrinking = (max_norm / torch.linalg.vector_norm(norms, dim=1, keepdim=True)).clamp_max_(1)
    for gradient in gradients:
        gradient.mul_(shrinking)
