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
    from dqn_lab.config.compose import composing, configs_from, options_from
    from dqn_lab.sweep.launch import launch
    from dqn_lab.sweep.study import entries_for

    with composing(overrides) as composed:
        entries, options = entries_for(configs_from(composed)), options_from(composed)
    launch(entries, options.launch, command=["dqn-lab", "train", *overrides], quiet=True)
    return [entry.run for entry in entries]
