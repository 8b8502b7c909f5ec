"""`dqn-lab train`: the one Hydra entry point."""

import os
import sys

import hydra
from omegaconf import DictConfig

from dqn_lab.config.compose import CONFIG_MODULE, as_meant, from_hydra, plain_errors
from dqn_lab.config.schema import Config
from dqn_lab.errors import UserError


def main(arguments: list[str]) -> int:
    if {"-m", "--multirun"} & {*arguments} and {"-c", "--cfg"} & {*arguments}:
        raise UserError("--cfg shows one config, so it cannot go with -m.")
    composed: list[DictConfig] = []

    @hydra.main(config_path=f"pkg://{CONFIG_MODULE}", config_name="config", version_base="1.3")
    def job(config: DictConfig) -> None:
        composed.append(config)

    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, in place of printing them
    sys.argv = ["dqn-lab train", *map(as_meant, arguments)]
    with plain_errors():
        job()
        configs = [from_hydra(config) for config in composed]
    return max((_train(config, arguments) for config in configs), default=0)


def _train(config: Config, arguments: list[str]) -> int:
    from dqn_lab.cli.display import following, show_outcome
    from dqn_lab.runs.mirror import Mirror
    from dqn_lab.training.preparation import prepare_runs

    runs = prepare_runs(config, command=["dqn-lab", "train", *arguments])

    from dqn_lab.training.trainer import train_pack

    with Mirror(runs) as mirror, following(runs):
        train_pack(runs)
    return show_outcome(runs, mirror.notes)
