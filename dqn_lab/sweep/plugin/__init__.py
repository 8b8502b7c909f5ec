"""The Hydra sweeper behind `dqn-lab train -m`. It is installed as `hydra_plugins.dqn_lab_sweeper`, as Hydra demands."""

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

from dqn_lab.config.compose import as_meant


class PackSweeper(Sweeper):
    """Folds the seeds into packs, and hands those to the launcher.

    Hydra's way is to call the task function with each config. Here the configs are all checked and
    written first, so the task function is called once, with the sweep, and launches it.
    """

    def __init__(self, params: dict[str, str] | None = None) -> None:
        self._params = [as_meant(f"{key}={value}") for key, value in (params or {}).items()]

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self._context, self._task_function, self._config = hydra_context, task_function, config

    def sweep(self, arguments: list[str]) -> None:
        from dqn_lab.sweep.grid import Sweep
        from dqn_lab.sweep.launcher import Launcher

        self._task_function(Sweep.parse(Launcher(self._context, self._config), [*self._params, *arguments]))
