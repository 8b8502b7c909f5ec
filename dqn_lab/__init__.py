"""Train, compare and reproduce the DQN family, many seeds at once."""

from dqn_lab.api import load_curves, load_policy, load_study, train
from dqn_lab.errors import UserError

__all__ = ["UserError", "load_curves", "load_policy", "load_study", "train"]
