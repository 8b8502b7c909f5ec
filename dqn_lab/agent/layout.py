"""Where each named weight lies in a seed's one flat vector."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Variable

from dqn_lab.agent.transfer import is_host

# Networks run on tensors, and on the CPU also on NumPy views of them, which cost less per call.
Array = Any
NamedWeights = Mapping[str, Array]  # each [seed, ...]

# Vectorised kernels round a leftover tail differently, so every seed fills whole vectors.
_PADDING = 128


class Layout:
    """With the weights as one [seed, size] tensor, a step of the optimiser is one call."""

    def __init__(self, shapes: dict[str, tuple[int, ...]]) -> None:
        self.shapes = shapes
        sizes = [math.prod(shape) for shape in shapes.values()]
        self._sizes = [*sizes, -sum(sizes) % _PADDING]
        self.size = sum(self._sizes)
        self.description = [[name, list(shape)] for name, shape in shapes.items()]

    def unpack(self, flat: Tensor) -> dict[str, Tensor]:
        """Views of `flat`, as tensors."""
        pieces = zip(self.shapes.items(), flat.split_with_sizes(self._sizes, 1), strict=False)
        return {name: piece.view(-1, *shape) if len(shape) != 1 else piece for (name, shape), piece in pieces}

    def views(self, flat: Tensor) -> NamedWeights:
        """Views of `flat`, of the kind that is quickest on its device."""
        return {name: view.numpy() if is_host(flat.device) else view for name, view in self.unpack(flat).items()}


class Tracked(dict[str, Array]):
    """Views of `flat` whose gradients are wanted, in `gradient`, which is laid out alike.

    Those named in `for_autograd` are leaf tensors. The others are NumPy arrays, for layers that write their own
    gradients, each once; such layers hang on `anchor`, so that autograd visits them.
    """

    def __init__(self, layout: Layout, flat: Tensor, for_autograd: Collection[str]) -> None:
        self.gradient = torch.zeros_like(flat)
        self.gradients = layout.views(self.gradient)
        self.anchor = torch.zeros((), requires_grad=True)
        tensors, places = layout.unpack(flat), layout.unpack(self.gradient)
        leaves = {name: tensors[name].detach().requires_grad_() for name in for_autograd}
        self._wanted, self._places = (*leaves.values(), self.anchor), [places[name] for name in leaves]
        super().__init__({**layout.views(flat), **leaves})

    def differentiate(self, losses: Tensor, loss_weights: Tensor) -> Tensor:
        """The gradient of the sum of `loss_weights * losses`, valid until the next call."""
        # `torch.autograd.grad`, less its checks, which import SymPy and then cost as much as a small layer.
        found = Variable._execution_engine.run_backward(
            (losses,), (loss_weights,), False, False, self._wanted, allow_unreachable=True, accumulate_grad=False
        )
        for place, gradient in zip(self._places, found, strict=False):
            place.zero_() if gradient is None else place.copy_(gradient)
        return self.gradient
