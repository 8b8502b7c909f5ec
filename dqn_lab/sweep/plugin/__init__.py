"""The Hydra sweeper behind `dqn-lab train -m`. It is installed as `hydra_plugins.dqn_lab_sweeper`, as Hydra demands."""

from collections.abc import Mapping, Sequence
from typing import TypeGuard

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

from dqn_lab.config.compose import as_meant
from dqn_lab.errors import UserError


class PackSweeper(Sweeper):
    """Folds the seeds into packs, and hands those to the launcher.

    Hydra's way is to call the task function with each config. Here the configs are all checked and
    written first, so the task function is called once for each grid, and the command launches them together.
    """

    def __init__(self, params: object = None, grids: object = None, envs: object = None) -> None:
        self._params, self._grids, self._envs = params, grids, envs

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self._context, self._task_function, self._config = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> None:
        from dqn_lab.sweep.grid import Sweep
        from dqn_lab.sweep.launcher import Launcher

        if not _is_list(grids := self._grids or [None]):
            raise UserError("hydra.sweeper.grids should be a list, as in [{algo: dqn}, {algo: per, buffer.alpha: 1}].")
        if not _is_list(envs := self._envs or []):
            raise UserError("hydra.sweeper.envs should be a list, as in [cartpole, acrobot].")
        shared = _overrides("params", self._params)
        if envs and not any(argument.lstrip("+").startswith("env.id=") for argument in arguments):
            shared.append(as_meant(f"env={','.join(map(str, envs))}"))
        launcher = Launcher(self._context, self._config)
        for grid in grids:  # the last override of a key wins
            self._task_function(Sweep.parse(launcher, [*shared, *_overrides("grids", grid), *arguments]))


def _is_list(value: object) -> TypeGuard[Sequence[object]]:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _overrides(setting: str, values: object) -> list[str]:
    if not isinstance(values := values or {}, Mapping):
        raise UserError(f"hydra.sweeper.{setting} should hold keys with values, as in {{algo: dqn}}, not {values}.")
    return [as_meant(f"{key}={value}") for key, value in values.items()]
