"""MinAtar and Atari: finding them, Atari's standard protocol, and episodes that can be played again."""

import importlib
from typing import Any

import gymnasium as gym
import numpy as np

from dqn_lab.config.schema import EnvConfig
from dqn_lab.envs.adapters import Env, Wrapper
from dqn_lab.errors import UserError

ATARI_STACK = 4


def register_suite(name: str) -> None:
    """Import the suite that an id belongs to, if it belongs to one."""
    name = name.lower()
    try:
        if name.startswith(extra := "minatar") and "MinAtar/Breakout-v0" not in gym.registry:
            importlib.import_module("minatar.gym").register_envs()
        elif name.startswith("ale/") or "noframeskip" in name:
            extra = "atari"
            importlib.import_module("cv2").setNumThreads(0)
            ale = importlib.import_module("ale_py")
            ale.ALEInterface.setLoggerMode(ale.LoggerMode.Error)  # or each game prints a banner
    except ImportError:
        raise UserError(f'This task needs an extra: pip install ".[{extra}]"') from None


def is_atari(config: EnvConfig) -> bool:
    """An Atari game that is seen through its screen."""
    return _entry_point(config).startswith("ale_py.") and config.kwargs.get("obs_type") != "ram"


def make_in_suite(config: EnvConfig, kwargs: dict[str, Any]) -> Env:
    if _entry_point(config).startswith("minatar."):
        # By its spec, or Gymnasium calls v0 out of date: v1 is not newer, but has fewer actions.
        return _RepeatableMinAtar(gym.make(gym.spec(config.id), **kwargs))
    if not _entry_point(config).startswith("ale_py."):
        return gym.make(config.id, **kwargs)
    if is_atari(config):
        # The wrapper skips the frames, since it must see the last two of each four.
        skip = kwargs.pop("frameskip", 4)
        env = gym.make(config.id, **{"obs_type": "grayscale", **kwargs, "frameskip": 1})
        env = gym.wrappers.AtariPreprocessing(env, noop_max=config.atari.noop_max, frame_skip=skip)
    else:
        env = gym.make(config.id, **kwargs)
    return _RepeatableAtari(env, reports_lives=config.atari.life_loss)


def _entry_point(config: EnvConfig) -> str:
    return str(gym.spec(config.id.rpartition(":")[2]).entry_point)


class _RepeatableAtari(Wrapper):
    """Sticky actions have their own random state, so each game is seeded afresh, from `np_random`."""

    def __init__(self, env: Env, *, reports_lives: bool) -> None:
        super().__init__(env)
        self._reports_lives, self._lives = reports_lives, 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        seed = int(self.np_random.integers(2**32)) if seed is None else seed
        observation, info = self.env.reset(seed=seed, options=options)
        self._lives = info["lives"]
        return observation, info

    def step(self, action: int) -> Any:
        *outcome, info = self.env.step(action)
        info["dqn_lab.life_lost"] = self._reports_lives and info["lives"] < self._lives
        self._lives = info["lives"]
        return *outcome, info


class _RepeatableMinAtar(Wrapper):
    """MinAtar ignores `np_random`, and carries its sticky action from one episode into the next."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        game = self.unwrapped.game  # type: ignore[attr-defined]
        if seed is not None:
            self.np_random = np.random.default_rng(seed)
            game.seed(seed)
        game.random.seed(int(self.np_random.integers(2**32)))
        game.last_action = 0
        return self.env.reset(options=options)

    def render(self) -> Any:
        """Its pictures are 10 by 10, from 0 to 1."""
        return (255 * np.asarray(self.env.render())).astype(np.uint8).repeat(32, axis=0).repeat(32, axis=1)
