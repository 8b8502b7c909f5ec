"""What the agent knows of an environment. Every observation reaches it as one flat row:

row = frame × stack, oldest first;  frame = Gymnasium's flattening of an observation, then the action mask
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from dqn_lab.errors import UserError

MAX_ACTIONS = 4096
MAX_FEATURES = 2**24

Space = spaces.Space[Any]

_ARRAYS = (spaces.Box, spaces.Discrete, spaces.MultiDiscrete, spaces.MultiBinary)
_SMALLEST_IMAGE, _SMALLEST_FOR_NATURE = 5, 36


@dataclass(frozen=True)
class Image:
    start: int  # in a frame
    height: int
    width: int
    channels: int
    channels_first: bool

    @property
    def stop(self) -> int:
        return self.start + self.height * self.width * self.channels


@dataclass(frozen=True)
class Task:
    features: int  # in a frame, before its mask
    dtype: str  # in which rows are stored
    stack: int
    image: Image | None  # the first image in an observation
    byte_spans: tuple[tuple[int, int], ...]  # the features that run from 0 to 255
    actions: int
    has_mask: bool
    clips_rewards: bool
    has_stray_randomness: bool  # it draws from more than its np_random
    solved_at: float | None  # Gymnasium's reward threshold

    @property
    def default_torso(self) -> str:
        if self.image is None:
            return "mlp"
        return "nature" if min(self.image.height, self.image.width) >= _SMALLEST_FOR_NATURE else "minatar"

    @property
    def frame_size(self) -> int:
        return self.features + self.actions * self.has_mask

    @property
    def observation_size(self) -> int:
        return self.stack * self.frame_size


def leaves(space: Space, value: Any = None, name: str = "observation") -> Iterator[tuple[str, Space, Any]]:
    """The name, space and value of each array in an observation, in the order in which Gymnasium flattens them."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key in space.spaces if isinstance(space, spaces.Dict) else range(len(space)):
            yield from leaves(space[key], None if value is None else value[key], f"{name}.{key}")  # type: ignore[index]
    elif isinstance(space, _ARRAYS):
        yield name, space, value
    else:
        raise UserError(
            f"Its {name} is a {type(space).__name__}. The spaces that work are Box, Discrete, MultiDiscrete, "
            "MultiBinary, and Tuple and Dict of those; env.wrappers can convert others."
        )


def describe_observations(space: Space) -> dict[str, Any]:
    """The fields of `Task` that follow from the observation space."""
    start, image, byte_spans, dtypes = 0, None, [], []
    for _, leaf, _ in leaves(space):
        stop = start + spaces.flatdim(leaf)
        if isinstance(leaf, spaces.Box):
            image = image or _as_image(leaf, start)
            if leaf.dtype == np.uint8 and leaf.high.max(initial=0) == 255:
                byte_spans.append((start, stop))
        dtypes.append(leaf.dtype if isinstance(leaf, spaces.Box) else np.uint8)
        start = stop
    if not 0 < start <= MAX_FEATURES:
        raise UserError(f"Its observations flatten to {start:,} numbers, and the limit is 1 to {MAX_FEATURES:,}.")
    shared = np.result_type(*dtypes)
    is_small_integer = shared.kind in "biu" and shared.itemsize < 4
    dtype = "float32" if not is_small_integer else "uint8" if shared.kind == "b" else shared.name
    return {"features": start, "dtype": dtype, "image": image, "byte_spans": tuple(byte_spans)}


def count_actions(space: Space) -> int:
    if isinstance(space, spaces.Discrete):
        count = int(space.n)
    elif isinstance(space, spaces.MultiDiscrete):
        count = math.prod(map(int, space.nvec.flat))
    else:
        kind = "continuous" if isinstance(space, spaces.Box) else type(space).__name__
        raise UserError(f"It has {kind} actions. Choose a task with Discrete or MultiDiscrete actions.")
    if count > MAX_ACTIONS:
        raise UserError(f"It has {count:,} actions, counting every combination, and the limit is {MAX_ACTIONS:,}.")
    return count


def action_table(space: Space) -> np.ndarray:
    """Row i is what the environment takes for the agent's action i."""
    if isinstance(space, spaces.MultiDiscrete):
        combinations = np.array(list(np.ndindex(*space.nvec.flat)), space.dtype)
        table: np.ndarray = combinations.reshape(-1, *space.shape) + space.start
        return table
    assert isinstance(space, spaces.Discrete)
    return np.arange(int(space.n)) + int(space.start)


def _as_image(box: spaces.Box, start: int) -> Image | None:
    """Three axes, with the channels on the shorter end; or two axes of bytes or flags."""
    match box.shape:
        case (height, width) if box.dtype in (np.uint8, np.bool_):
            image = Image(start, height, width, 1, channels_first=True)
        case (channels, height, width) if channels < width:
            image = Image(start, height, width, channels, channels_first=True)
        case (height, width, channels):
            image = Image(start, height, width, channels, channels_first=False)
        case _:
            return None
    return image if min(image.height, image.width) >= _SMALLEST_IMAGE else None
