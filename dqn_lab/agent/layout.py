"""Where each named weight lies in a seed's one flat vector."""

import math
from collections.abc import Mapping

from torch import Tensor

from dqn_lab.agent.dense import Array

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
        """Views of `flat`, through which gradients flow."""
        pieces = zip(self.shapes.items(), flat.split_with_sizes(self._sizes, 1), strict=False)
        return {name: piece.view(-1, *shape) if len(shape) != 1 else piece for (name, shape), piece in pieces}

    def views(self, flat: Tensor) -> NamedWeights:
        """Views of `flat` without gradients, of the kind that is quickest on its device."""
        return {name: view.numpy() if view.is_cpu else view for name, view in self.unpack(flat.detach()).items()}
