"""Train, compare and reproduce the DQN family, many seeds at once."""

from dqn_lab.api import train
from dqn_lab.errors import UserError

__all__ = ["UserError", "train"]
