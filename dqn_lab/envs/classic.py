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


def has_compiled_dynamics(config: EnvConfig, task: Task) -> bool:
    """Any change to the task rules them out."""
    spec = gym.spec(config.id.rpartition(":")[2])
    is_changed = config.kwargs or config.wrappers or spec.kwargs or spec.additional_wrappers or task.stack > 1
    return str(spec.entry_point) in BY_ENTRY_POINT and bool(spec.max_episode_steps) and not is_changed
