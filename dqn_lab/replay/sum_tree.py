"""Sum trees, one a seed: O(log N) to set a leaf and to find the leaf under a given mass."""

import numpy as np

from dqn_lab.compiled import compiled
from dqn_lab.state import State, Stateful


class SumTree(Stateful):
    """Node 1 is the root, node i has children 2i and 2i + 1, and the leaves fill the second half."""

    def __init__(self, seeds: int, capacity: int) -> None:
        width = 1 << (capacity - 1).bit_length()
        self._nodes = np.zeros((seeds, 2 * width))
        self.leaves = self._nodes[:, width : width + capacity]  # [seed, capacity]
        self.totals = self._nodes[:, 1]  # [seed]

    def set(self, indices: np.ndarray, values: np.ndarray) -> None:
        """Set leaves, both [seed, n]. The last of a repeated index wins; NaN and infinity are skipped."""
        _set(self._nodes, indices, values)

    def find(self, masses: np.ndarray) -> np.ndarray:
        """For masses [seed, n] from 0 to the total, the leaves that hold them. Never an empty leaf."""
        return _find(self._nodes, masses)

    def state(self, row: int) -> State:
        return {"leaves": np.trim_zeros(self.leaves[row], "b")}

    def restore(self, row: int, state: State) -> None:
        self._nodes[row] = 0
        _set(self._nodes[row : row + 1], np.arange(len(state["leaves"]))[None], np.array([state["leaves"]]))


@compiled
def _set(nodes: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    width = nodes.shape[1] // 2
    for seed in range(indices.shape[0]):
        tree = nodes[seed]
        for item in range(indices.shape[1]):
            if not np.isfinite(values[seed, item]):
                continue
            node = width + indices[seed, item]
            tree[node] = total = values[seed, item]
            while node > 1:
                # Summed afresh from both children: adding the difference would let rounding pile up.
                total += tree[node ^ 1]
                node >>= 1
                tree[node] = total


@compiled
def _find(nodes: np.ndarray, masses: np.ndarray) -> np.ndarray:
    width = nodes.shape[1] // 2
    found = np.ones(masses.shape, np.int64)
    remaining = masses.copy()
    for seed in range(masses.shape[0]):
        tree, at, mass = nodes[seed], found[seed], remaining[seed]
        # A level at a time, so that the whole batch waits for memory together.
        while at[0] < width:
            for item in range(len(at)):
                left = 2 * at[item]
                go_right = (mass[item] >= tree[left]) & (tree[left + 1] > 0)
                mass[item] -= tree[left] * go_right
                at[item] = left + go_right
        for item in range(len(at)):
            at[item] -= width
    return found
