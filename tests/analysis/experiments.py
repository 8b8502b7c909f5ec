"""The configs that an experiment's own file asks for."""

import sys
from functools import cache
from unittest.mock import patch

from dqn_lab.cli.train import _compose
from dqn_lab.sweep.grid import configs_of
from dqn_lab.sweep.study import entries_for

SMALL_EXPERIMENTS = ["overestimation", "redundant_actions", "exploration", "rare_reward", "return_distribution"]


@cache
def configs(name, line="seed=0"):
    with patch.object(sys, "argv", ["dqn-lab"]), patch.dict("os.environ"):
        sweeps = _compose([f"+experiment={name}", *line.split()])
    return [entry.config for entry in entries_for(configs_of(sweeps))]
