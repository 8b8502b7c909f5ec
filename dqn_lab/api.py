"""The calls that Python users make. Each imports what it needs, so that `import dqn_lab` stays quick."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from dqn_lab.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from dqn_lab.policies.trained import TrainedPolicy
    from dqn_lab.runs.folder import Run


def train(*overrides: str) -> list[Run]:
    """Train as `dqn-lab train` does, without the terminal output, and return one run a seed.

    Bad input raises `UserError`. A seed that fails does not raise: its `record().status` says so.

    >>> runs = train("algo=rainbow", "env=cartpole", "seed=[0,1,2]")
    >>> [run.record().eval_return for run in runs]
    """
    from hydra.types import RunMode

    from dqn_lab.config.compose import composing, configs_from, options_from
    from dqn_lab.sweep.launch import launch
    from dqn_lab.sweep.study import entries_for

    with composing(overrides) as composed:
        if composed.hydra.mode == RunMode.MULTIRUN:
            raise UserError(f"This is a sweep, so run it as a command: dqn-lab train {shlex.join(overrides)}")
        entries, options = entries_for(configs_from(composed)), options_from(composed)
    launch(entries, options.launch, command=["dqn-lab", "train", *overrides], quiet=True)
    return [entry.run for entry in entries]


def load_study(*folders: str | Path) -> pd.DataFrame:
    """One row a run, with its scores as `dqn-lab compare` takes them, and its settings.

    >>> load_study("runs/study").groupby(["env", "variant"])["final"].mean()
    """
    from dqn_lab.analysis.frames import runs_frame

    return runs_frame([Path(folder).expanduser() for folder in folders])


def load_curves(*folders: str | Path) -> pd.DataFrame:
    """One row for each line of each run's metrics, with `env`, `variant` and `seed`."""
    from dqn_lab.analysis.frames import curves_frame

    return curves_frame([Path(folder).expanduser() for folder in folders])


def load_policy(run: str | Path | Run) -> TrainedPolicy:
    """A finished run's greedy policy: a callable from an observation, or a batch of them, to actions.

    >>> policy = load_policy(runs[0])
    >>> env.step(policy(observation))
    """
    from dqn_lab.policies.trained import load_trained_policy

    return load_trained_policy(Path(run).expanduser() if isinstance(run, str | Path) else run.path)
