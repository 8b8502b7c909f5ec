"""One-step tasks over every kind of space, as `env.id=space_envs:Cue-v0 env.kwargs.kind=dict`."""

import random

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

from dqn_lab.envs.probes import Probe


def picture(shape, dtype, high):
    """Bright in its first or its last corner."""

    def draw(cue):
        pixels = np.zeros(shape, dtype)
        pixels[tuple(slice(None, 4) if cue else slice(-4, None) for _ in shape)] = high
        return pixels

    return Box(0, high, shape, dtype), draw


IMAGE = picture((8, 8, 3), np.uint8, 255)

# Each space, with how it shows a cue of 0 or 1.
KINDS = {
    "float64": (Box(-1, 1, (2,), np.float64), lambda cue: np.array([cue, -1.0])),
    "scalar": (Box(0, 1, ()), np.float32),
    "int16": (Box(-9, 9, (2, 2), np.int16), lambda cue: np.int16([[0, -cue], [1, 0]])),
    "int64": (Box(0, 9, (1,), np.int64), lambda cue: [cue]),
    "discrete": (Discrete(3, start=5), lambda cue: 5 + 2 * cue),
    "multi_discrete": (MultiDiscrete([2, 3], start=[1, -1]), lambda cue: np.array([1, cue])),
    "multi_binary": (MultiBinary([2, 2]), lambda cue: np.int8([[1, 0], [cue, 0]])),
    "tuple": (Tuple([Discrete(2), Box(0, 1, (1,))]), lambda cue: (cue, np.float32([0.5]))),
    "dict": (Dict(b=Tuple([Discrete(2)]), a=MultiBinary(1)), lambda cue: {"a": np.int8([1]), "b": (cue,)}),
    "channels_last": IMAGE,
    "channels_first": picture((2, 9, 7), np.float32, 1),
    "grey": picture((8, 8), np.bool_, 1),
    "large_image": picture((40, 40, 1), np.uint8, 255),
    "cue_in_the_image": (Dict(a=Discrete(2), b=IMAGE[0]), lambda cue: {"a": 1, "b": IMAGE[1](cue)}),
    "cue_beside_the_image": (Dict(a=IMAGE[0], b=Discrete(2)), lambda cue: {"a": IMAGE[1](0), "b": cue}),
}
BROKEN = {
    "text": (spaces.Text(5), lambda cue: "cue"),
    "wrong_shape": (Box(0, 1, (2, 2)), lambda cue: np.zeros(3)),
    "outside": (Discrete(2), lambda cue: -1),
    "wraps_around": (Box(0, 255, (2,), np.uint8), lambda cue: np.array([300.0, 0.5])),
    "no_key": (Dict(a=Discrete(2)), lambda cue: {"b": 0}),
    "not_bytes": (IMAGE[0], lambda cue: IMAGE[1](1) / 510),
}
ACTIONS = {
    "discrete": (Discrete(2), [0, 1]),
    "shifted": (Discrete(3, start=-4), [-2, -4]),
    "multi": (MultiDiscrete([2, 3], start=[0, 7]), [[1, 7], [0, 9]]),
    "too_many": (MultiDiscrete([100, 100]), None),
}


class Cue(gym.Env):
    """The action that answers the cue earns 1, as an array of one element."""

    def __init__(self, kind="discrete", actions="discrete"):
        self.observation_space, self.show = (KINDS | BROKEN)[kind]
        self.action_space, self.answers = ACTIONS[actions]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue = int(self.np_random.integers(2))
        return self.show(self.cue), {}

    def step(self, action):
        assert action in self.action_space
        return self.show(0), np.array([np.array_equal(action, self.answers[self.cue])], float), True, False, {}


class Masked(gym.Env):
    """Two steps. Action 2 pays 10 in the first, where only it is allowed, and in the second is forbidden.

    The network cannot tell the steps apart, so the start is worth 10 + γ only if the target honours the mask.
    """

    observation_space, action_space = Discrete(1), Discrete(3)

    def __init__(self, first=(0, 0, 1), second=(1, 1, 0)):
        self.masks = [first, second, (0, 0, 0)]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return 0, {"action_mask": np.int8(self.masks[0])}

    def step(self, action):
        assert self.masks[self.steps][action], "a forbidden action"
        self.steps += 1
        return 0, [0, 1, 10][action], self.steps == 2, False, {"action_mask": np.int8(self.masks[self.steps])}


class Gamble(Probe):
    """Two steps, the second of which pays 0 or 20, evenly."""

    def __init__(self):
        super().__init__(3, 20.0)

    def move(self, action):
        self.position += 1
        return self.reward * (self.position == 2) * self.np_random.integers(2), self.position == 2


class Hurried(gym.Env):
    """Draws from anything but its `np_random`."""

    observation_space, action_space = Box(0, 1, (2,)), Discrete(2)

    def __init__(self, source):
        self.source, self.offset = source, np.random.rand()  # noqa: NPY002

    def observe(self):
        draws = {
            "globals": lambda: np.random.rand(2) * random.random(),  # noqa: NPY002
            "reseeded": lambda: np.random.rand(2),  # noqa: NPY002
            "space": self.observation_space.sample,
            "init": lambda: np.full(2, self.offset),
        }
        return draws[self.source]()

    def reset(self, seed=None, options=None):
        if self.source == "reseeded" and seed is not None:
            np.random.seed(seed)  # noqa: NPY002
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        self.steps += 1
        return self.observe(), np.float32(action), self.steps == 9, False, {"life_lost": True}


for env in (Cue, Masked, Gamble, Hurried):
    gym.register(f"{env.__name__}-v0", env)
