"""Which tasks have compiled dynamics. Asking imports no Numba, so a bad config is still refused quickly."""

import gymnasium as gym

from dqn_lab.config.schema import EnvConfig
from dqn_lab.envs.task import Task

CARTPOLE, ACROBOT, MOUNTAIN_CAR = range(3)

BY_ENTRY_POINT = {
    "gymnasium.envs.classic_control.cartpole:CartPoleEnv": CARTPOLE,
    "gymnasium.envs.classic_control.acrobot:AcrobotEnv": ACROBOT,
    "gymnasium.envs.classic_control.mountain_car:MountainCarEnv": MOUNTAIN_CAR,
}

_LONGEST_EPISODE = 10_000  # room for its actions is set aside beforehand


def has_compiled_dynamics(config: EnvConfig, task: Task) -> bool:
    """Any change to the task rules them out."""
    spec = gym.spec(config.id.rpartition(":")[2])
    is_changed = config.kwargs or config.wrappers or spec.kwargs or spec.additional_wrappers or task.stack > 1
    is_short = 0 < (spec.max_episode_steps or 0) <= _LONGEST_EPISODE
    return str(spec.entry_point) in BY_ENTRY_POINT and is_short and not is_changed
