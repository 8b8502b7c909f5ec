"""Giving and taking state, one seed at a time."""

from typing import Any, ClassVar

import numpy as np
import torch

State = dict[str, Any]  # nested; the leaves are NumPy arrays and JSON values


class Stateful:
    """A part of a pack whose state is the attributes named in `saved`.

    An array or tensor holds one row a seed. A number belongs to the pack's clock, and is the same
    for every seed. Another `Stateful` is asked in turn, and `None` is a part that is switched off.
    """

    saved: ClassVar[tuple[str, ...]] = ()

    def state(self, row: int) -> State:
        """The state of the seed in `row`. Its arrays may be views: use them before the pack moves on."""
        state: State = {}
        for name in self.saved:
            match value := getattr(self, name):
                case Stateful():
                    state[name] = value.state(row)
                case torch.Tensor():
                    state[name] = value.detach()[row, ...].cpu().numpy()
                case np.ndarray():
                    state[name] = value[row, ...]
                case int() | float() | np.number() | np.bool_():
                    state[name] = value
                case other if other is not None:
                    raise TypeError(f"{type(self).__name__}.{name} is a {type(value).__name__}, which cannot be saved")
        return state

    def arrays(self, row: int) -> dict[str, np.ndarray]:
        """Copies of those attributes in `saved` that are arrays."""
        return {name: value.copy() for name, value in self.state(row).items() if isinstance(value, np.ndarray)}

    def restore_arrays(self, row: int, arrays: dict[str, np.ndarray], *, prefix: str) -> None:
        self.restore(row, self.state(row) | {name: arrays[prefix + name] for name in self.arrays(row)})

    def restore(self, row: int, state: State) -> None:
        """Make `row` the seed that gave `state`, in place, so that views of it stay true."""
        for name in self.saved:
            match value := getattr(self, name):
                case Stateful():
                    value.restore(row, state[name])
                case torch.Tensor():
                    value.detach()[row] = torch.tensor(state[name])
                case np.ndarray():
                    value[row] = state[name]
                case None if name not in state:
                    pass
                case _ if isinstance(state[name], np.ndarray | dict):
                    raise TypeError(f"{type(self).__name__}.{name} must be made in __init__, to be restored in place")
                case _:
                    setattr(self, name, state[name])
