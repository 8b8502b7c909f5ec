"""The calls that Python users make. Each imports what it needs, so that `import dqn_lab` stays quick."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dqn_lab.runs.folder import Run


def train(*overrides: str) -> list[Run]:
    """Train as `dqn-lab train` does, without the terminal output, and return one run a seed.

    Bad input raises `UserError`. A seed that fails does not raise: its `record().status` says so.

    >>> runs = train("algo=rainbow", "env=cartpole", "seed=[0,1,2]")
    >>> [run.record().eval_return for run in runs]
    """
    from dqn_lab.config.compose import compose
    from dqn_lab.runs.mirror import Mirror
    from dqn_lab.training.preparation import prepare_runs

    runs = prepare_runs(compose(overrides), command=["dqn-lab", "train", *overrides])

    from dqn_lab.training.trainer import train_pack

    with Mirror(runs):
        train_pack(runs)
    return runs
