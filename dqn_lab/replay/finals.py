"""The last observations of episodes that ran into a time limit."""

import numpy as np

from dqn_lab.state import State, Stateful


class FinalObservations(Stateful):
    """A pool for each seed, reused in turn, which grows only when its next place is still needed.

    Such observations start no transition, so they have no place in the replay's ring, and targets
    still bootstrap from them.
    """

    def __init__(self, seeds: int, size: int, dtype: np.dtype) -> None:
        self.observations = np.zeros((seeds, 1, size), dtype)
        self._needed_until = np.zeros((seeds, 1), np.int64)  # in transitions stored
        self._next = np.zeros(seeds, np.int64)

    def keep(self, row: int, observation: np.ndarray, *, now: int, until: int) -> int:
        """Store an observation that is needed `until` that many transitions exist, and return its place."""
        places = self._needed_until.shape[1]
        place = int(self._next[row]) % places
        if self._needed_until[row, place] > now:
            place = places
            self._grow(2 * places)
        self.observations[row, place] = observation
        self._needed_until[row, place] = until
        self._next[row] = place + 1
        return place

    def state(self, row: int) -> State:
        needed_until = np.trim_zeros(self._needed_until[row], "b")
        return {
            "observations": self.observations[row, : len(needed_until)],
            "needed_until": needed_until,
            "next": int(self._next[row]),
        }

    def restore(self, row: int, state: State) -> None:
        used = len(state["needed_until"])
        self._grow(used)
        self._needed_until[row] = 0
        self._needed_until[row, :used] = state["needed_until"]
        self.observations[row, :used] = state["observations"]
        self._next[row] = state["next"]

    def _grow(self, places: int) -> None:
        if (more := places - self._needed_until.shape[1]) > 0:
            self.observations = np.pad(self.observations, ((0, 0), (0, more), (0, 0)))
            self._needed_until = np.pad(self._needed_until, ((0, 0), (0, more)))
