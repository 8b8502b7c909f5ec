"""The ring of n-step transitions, which holds each frame once."""

from typing import NamedTuple

import numpy as np

from dqn_lab.compiled import compiled
from dqn_lab.envs.outcome import LIFE_LOST, RUNNING, TERMINATED, TRUNCATED, Outcome
from dqn_lab.replay.finals import FinalObservations
from dqn_lab.state import State, Stateful

TRANSITION = np.dtype(
    [
        ("frame", np.int64),  # where the observation is
        ("next_frame", np.int64),  # where the one to bootstrap from is; ~place for a final observation
        ("action", np.int32),
        ("reward", np.float32),  # of this step alone
        ("reward_sum", np.float32),  # discounted, over up to n steps
        ("discount", np.float32),  # γ to the number of those steps, or 0 after a termination
        ("ending", np.int8),  # of this step alone
    ],
    align=True,
)


class Batch(NamedTuple):
    observations: np.ndarray  # [seed, batch, feature]
    actions: np.ndarray  # [seed, batch]
    rewards: np.ndarray  # [seed, batch]
    discounts: np.ndarray  # [seed, batch]
    next_observations: np.ndarray  # [seed, batch, feature]


class Storage(Stateful):
    """Transition number t, counted over a seed's environments in turn, lies in slot t mod capacity.

    Each step extends the up to n - 1 transitions before it in its episode. So every slot holds a
    valid target at all times, and a sampler may pick any: the newest just look fewer steps ahead.

    Of a stack of frames only the newest is stored. As for the actor, an episode's first frame stands
    in for those before it.
    """

    def __init__(
        self, first_observations: np.ndarray, *, capacity: int, n_step: int, gamma: float, stack: int = 1
    ) -> None:
        seeds, self.lanes, size = first_observations.shape
        self.capacity, self._n_step, self._gamma = capacity, n_step, gamma
        self.count = 0  # transitions ever stored, for each seed
        self.transitions = np.zeros((seeds, capacity), TRANSITION)
        # Longer than the ring of transitions: by the newest ones' next frames, and the oldest ones' earlier frames.
        self._frames = np.zeros((seeds, capacity + stack * self.lanes, size // stack), first_observations.dtype)
        self._frames[:, : self.lanes] = first_observations[..., -(size // stack) :]
        self._depths = np.zeros(self._frames.shape[:2], np.uint8)  # how many earlier frames a stack may reach back
        self._finals = FinalObservations(seeds, size, first_observations.dtype, lifetime=capacity)
        self._final_places = np.zeros((seeds, self.lanes), np.int64)

    def __len__(self) -> int:
        return min(self.count, self.capacity)

    def add(self, actions: np.ndarray, outcome: Outcome) -> None:
        """Store one step of every environment. `actions` is [seed, lane]."""
        now = self.count + self.lanes
        for row, lane, observation in outcome.final_observations:
            self._final_places[row, lane] = self._finals.keep(row, observation, now=now)
        _add(
            self.transitions,
            self._frames,
            self._depths,
            self.count,
            actions,
            outcome.rewards,
            outcome.endings,
            outcome.observations,
            self._final_places,
            self._n_step,
            self._gamma,
        )
        self.count = now

    def newest(self) -> tuple[int, int]:
        """The first number, and the count, of the transitions that the last step may have changed."""
        count = min(self._n_step * self.lanes, self.count)
        return self.count - count, count

    def cut(self, row: int, lane: int, first_observation: np.ndarray) -> None:
        """End a lane's episode where it stands, as a time limit would, and begin another."""
        frame = (self.count + lane) % self._frames.shape[1]
        first, count = self.newest()
        slots = np.arange(first + lane, first + count, self.lanes) % self.capacity
        transitions = self.transitions[row]
        if len(waiting := slots[transitions["next_frame"][slots] == frame]):
            last, finals = np.empty_like(first_observation), self._finals.observations[row]
            _stack_frames(self._frames[row], self._depths[row], finals, np.array([frame]), self.lanes, last[None])
            transitions["next_frame"][waiting] = ~self._finals.keep(row, last, now=self.count)
            transitions["ending"][slots[-1]] = TRUNCATED
        self._frames[row, frame], self._depths[row, frame] = first_observation[-self._frames.shape[2] :], 0

    def keep(self, rows: list[int]) -> None:
        """Drop every seed but these, whose rows ascend. In place, since a copy might not fit in memory."""
        for new_row, row in enumerate(rows):
            self.restore(new_row, self.state(row))
        kept = slice(len(rows))
        self.transitions, self._frames, self._depths = self.transitions[kept], self._frames[kept], self._depths[kept]

    def gather(self, slots: np.ndarray) -> Batch:
        return Batch(
            *_gather(
                self.transitions, self._frames, self._depths, self._finals.observations, self.lanes, len(self), slots
            )
        )

    def state(self, row: int) -> State:
        return {
            "count": self.count,
            "transitions": {name: self.transitions[name][row, : len(self)] for name in TRANSITION.fields or ()},
            "frames": self._frames[row, : self.count + self.lanes],
            "depths": self._depths[row, : self.count + self.lanes],
            "finals": self._finals.state(row),
        }

    def restore(self, row: int, state: State) -> None:
        self.count = state["count"]
        for name, column in state["transitions"].items():
            self.transitions[name][row, : len(self)] = column
        self._frames[row, : self.count + self.lanes] = state["frames"]
        self._depths[row, : self.count + self.lanes] = state["depths"]
        self._finals.restore(row, state["finals"])


@compiled
def _add(
    transitions: np.ndarray,
    frames: np.ndarray,
    depths: np.ndarray,
    count: int,
    actions: np.ndarray,
    rewards: np.ndarray,
    endings: np.ndarray,
    observations: np.ndarray,
    final_places: np.ndarray,
    n_step: int,
    gamma: float,
) -> None:
    seeds, lanes = actions.shape
    capacity, frame_capacity = transitions.shape[1], frames.shape[1]
    size = frames.shape[2]
    deepest = observations.shape[2] // size - 1
    by_frame = observations.reshape(seeds, lanes, deepest + 1, size)
    for seed in range(seeds):
        for lane in range(lanes):
            number, reward, ending = count + lane, rewards[seed, lane], endings[seed, lane]
            frame, next_frame = number % frame_capacity, (number + lanes) % frame_capacity
            for index in range(size):
                frames[seed, next_frame, index] = by_frame[seed, lane, deepest, index]
            goes_on, is_terminal = ending in (RUNNING, LIFE_LOST), ending in (TERMINATED, LIFE_LOST)
            depths[seed, next_frame] = min(depths[seed, frame] + 1, deepest) if goes_on else 0
            if not goes_on:
                # What was just stored starts the next episode, and must not be bootstrapped from.
                next_frame = frame if is_terminal else ~final_places[seed, lane]

            newest = transitions[seed, number % capacity]
            newest.frame, newest.action = frame, actions[seed, lane]
            newest.reward, newest.ending = reward, ending
            newest.reward_sum, newest.discount = 0.0, 1.0
            for back in range(min(n_step, number // lanes + 1)):
                earlier = transitions[seed, (number - back * lanes) % capacity]
                if back > 0 and earlier.ending != RUNNING:
                    break
                earlier.reward_sum += earlier.discount * reward
                earlier.discount *= 0.0 if is_terminal else gamma
                earlier.next_frame = next_frame


@compiled
def _gather(
    transitions: np.ndarray,
    frames: np.ndarray,
    depths: np.ndarray,
    finals: np.ndarray,
    lanes: int,
    filled: int,
    slots: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    seeds, size = slots.shape
    observations = np.empty((seeds, size, finals.shape[2]), frames.dtype)
    next_observations = np.empty_like(observations)
    actions = np.empty((seeds, size), np.int64)
    rewards, discounts = np.empty((seeds, size), np.float32), np.empty((seeds, size), np.float32)
    newest, next_newest = np.empty(size, np.int64), np.empty(size, np.int64)
    for seed in range(seeds):
        for item in range(size):
            if not 0 <= slots[seed, item] < filled:
                raise IndexError("the sampler drew a slot that holds no transition")
            stored = transitions[seed, slots[seed, item]]
            actions[seed, item], newest[item], next_newest[item] = stored.action, stored.frame, stored.next_frame
            rewards[seed, item], discounts[seed, item] = stored.reward_sum, stored.discount
        _stack_frames(frames[seed], depths[seed], finals[seed], newest, lanes, observations[seed])
        _stack_frames(frames[seed], depths[seed], finals[seed], next_newest, lanes, next_observations[seed])
    return observations, actions, rewards, discounts, next_observations


@compiled
def _stack_frames(
    frames: np.ndarray, depths: np.ndarray, finals: np.ndarray, newest: np.ndarray, lanes: int, stacks: np.ndarray
) -> None:
    """One seed's `stacks`, [item, feature], from the places of their newest frames."""
    size = frames.shape[1]
    stack = stacks.shape[1] // size
    by_frame = stacks.reshape(len(stacks), stack, size)
    # Plain loops: Numba's slices cost more than copying a short row, and its slice assignment more than a long one.
    for item, place in enumerate(newest):
        if place < 0:
            for index in range(stacks.shape[1]):
                stacks[item, index] = finals[~place, index]
            continue
        for back in range(stack):
            frame = place - min(back, depths[place]) * lanes if back else place  # a negative one wraps around the ring
            for index in range(size):
                by_frame[item, stack - 1 - back, index] = frames[frame, index]
