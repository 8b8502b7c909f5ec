"""The last observations of episodes that ran into a time limit."""

import numpy as np

from dqn_lab.state import State, Stateful


class FinalObservations(Stateful):
    """A pool for each seed, reused in turn, which grows only when its next place is still needed.

    Such observations start no transition, so they have no place in the replay's ring, and targets
    still bootstrap from them.
    """

    def __init__(self, seeds: int, size: int, dtype: np.dtype, *, lifetime: int) -> None:
        self.observations = np.zeros((seeds, 1, size), dtype)
        self._lifetime = lifetime  # like the times below, in transitions stored
        self._kept_at = np.zeros((seeds, 1), np.int64)  # 0 where nothing has been kept
        self._next = np.zeros(seeds, np.int64)

    def keep(self, row: int, observation: np.ndarray, *, now: int) -> int:
        """Store an observation, and return its place."""
        places = self._kept_at.shape[1]
        place = int(self._next[row]) % places
        if self._kept_at[row, place] > max(now - self._lifetime, 0):
            place = places
            self._grow(2 * places)
        self.observations[row, place] = observation
        self._kept_at[row, place] = now
        self._next[row] = place + 1
        return place

    def state(self, row: int) -> State:
        kept_at = np.trim_zeros(self._kept_at[row], "b")
        return {
            "observations": self.observations[row, : len(kept_at)],
            "kept_at": kept_at,
            "next": int(self._next[row]),
        }

    def restore(self, row: int, state: State) -> None:
        used = len(state["kept_at"])
        self._grow(used)
        self._kept_at[row, :used] = state["kept_at"]
        self._kept_at[row, used:] = 0
        self.observations[row, :used] = state["observations"]
        self._next[row] = state["next"]

    def _grow(self, places: int) -> None:
        if (more := places - self._kept_at.shape[1]) > 0:
            self.observations = np.pad(self.observations, ((0, 0), (0, more), (0, 0)))
            self._kept_at = np.pad(self._kept_at, ((0, 0), (0, more)))
