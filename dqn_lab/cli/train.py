"""`dqn-lab train`: the one Hydra entry point."""

import os
import sys
from typing import TYPE_CHECKING, cast

import hydra
from hydra.core.plugins import Plugins
from hydra_plugins.dqn_lab_sweeper import PackSweeper
from omegaconf import DictConfig

from dqn_lab.config.compose import CONFIG_MODULE, as_meant, configs_from, options_from, plain_errors
from dqn_lab.config.shadowing import require_nothing_ignored
from dqn_lab.errors import UserError

if TYPE_CHECKING:
    from dqn_lab.sweep.grid import Sweep

_MULTIRUN, _SHOW_CONFIG = {"-m", "--multirun"}, {"-c", "--cfg"}
_NEED_MULTIRUN = ("hydra/launcher=", "search.trials=")  # Hydra would ignore these without it


def main(arguments: list[str]) -> int:
    command = ["dqn-lab", "train", *arguments]
    asked = _compose(arguments)
    if not asked:
        return 0
    if isinstance(asked[0], DictConfig):
        return int(not _train_here(asked[0], command))
    return int(not _sweep(cast("list[Sweep]", asked), command))


def _compose(arguments: list[str]) -> "list[DictConfig | Sweep]":
    """Let Hydra read the command line. Its task only takes what it made: nothing, after --help or --cfg."""
    is_sweep = any(argument in _MULTIRUN or argument.startswith(_NEED_MULTIRUN) for argument in arguments)
    if _SHOW_CONFIG & {*arguments}:
        if _MULTIRUN & {*arguments}:
            raise UserError("--cfg shows one config, so it cannot go with -m.")
        is_sweep = False
    asked: list[DictConfig | Sweep] = []

    @hydra.main(config_path=f"pkg://{CONFIG_MODULE}", config_name="config", version_base="1.3")
    def take(composed: "DictConfig | Sweep") -> None:
        asked.append(composed)

    require_nothing_ignored(arguments)
    Plugins.instance().register(PackSweeper)  # an editable install hides it from Hydra's own search
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, in place of printing them
    sys.argv = ["dqn-lab train", *["-m"] * is_sweep, *(as_meant(each) for each in arguments if each not in _MULTIRUN)]
    with plain_errors():
        take()
    return asked


def _train_here(composed: DictConfig, command: list[str]) -> bool:
    configs, options = configs_from(composed), options_from(composed)

    from dqn_lab.sweep.study import entries_for

    entries = entries_for(configs)

    from dqn_lab.sweep.launch import launch  # torch takes a second to import, so the checks above go first

    return launch(entries, options.launch, command=command)


def _sweep(sweeps: "list[Sweep]", command: list[str]) -> bool:
    launcher = sweeps[0].launcher
    options = options_from(launcher.composed)
    if options.search.trials:
        if len(sweeps) > 1:
            raise UserError(f"search.trials searches one grid, and hydra.sweeper.grids lists {len(sweeps)}.")

        from dqn_lab.sweep.search import Search

        return Search(sweeps[0], options, command).run()

    from dqn_lab.sweep.grid import configs_of
    from dqn_lab.sweep.study import entries_for

    entries = entries_for(configs_of(sweeps))

    from dqn_lab.sweep.launch import compare_afterwards, launch

    is_finished = launch(entries, options.launch, command=command, launcher=launcher)
    compare_afterwards(entries, options.launch)
    return is_finished
