"""Optimisers over [seed, size] tensors. They work element by element, so seeds never mix.

`torch.optim` would give the same numbers, after a second of imports and at several times the cost a step.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor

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

    def step(self, gradients: Sequence[Tensor], lr: float) -> None:
        self.steps += 1
        self._apply(list(gradients), lr)

    @abstractmethod
    def _apply(self, gradients: list[Tensor], lr: float) -> None: ...


class Adam(Optimizer):
    def __init__(self, parameters: list[Tensor], eps: float) -> None:
        super().__init__(parameters, eps)
        self._count = parameters[0].new_zeros(())

    def _apply(self, gradients: list[Tensor], lr: float) -> None:
        counts = [self._count.fill_(self.steps)] * len(gradients)
        torch._fused_adam_(
            self._parameters,
            gradients,
            self.first,
            self.second,
            [],
            counts,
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

    def _apply(self, gradients: list[Tensor], lr: float) -> None:
        for parameter, gradient, mean, square in zip(self._parameters, gradients, self.first, self.second, strict=True):
            mean.lerp_(gradient, 0.05)
            square.mul_(0.95).addcmul_(gradient, gradient, value=0.05)
            variance = torch.addcmul(square, mean, mean, value=-1).clamp_min_(0)  # rounding can undershoot
            parameter.addcdiv_(gradient, variance.sqrt_().add_(self._eps), value=-lr)


OPTIMIZERS: dict[str, type[Adam | CentredRMSprop]] = {"adam": Adam, "rmsprop": CentredRMSprop}


def clip_each_seed(gradients: Sequence[Tensor], max_norm: Tensor) -> None:
    """Scale each seed's gradient, in place, so that its norm over all the tensors is at most `max_norm`."""
    norms = torch.linalg.vector_norm(gradients[0], dim=1, keepdim=True)
    for gradient in gradients[1:]:
        norms = (norms.square_() + torch.linalg.vector_norm(gradient, dim=1, keepdim=True).square_()).sqrt_()
    excess = norms.clamp_min_(max_norm).div_(max_norm)
    for gradient in gradients:
        gradient.div_(excess)
