"""A run's `config.yaml`."""

from pathlib import Path

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dqn_lab.config.parsing import dump_config, parse_config
from dqn_lab.config.schema import Config
from dqn_lab.errors import UserError


def config_to_yaml(config: Config) -> str:
    return OmegaConf.to_yaml(dump_config(config))


def load_config(path: Path) -> Config:
    """Read a saved config as it stands: no defaults are added, and nothing is interpolated."""
    try:
        with path.open("rb") as file:  # as bytes, so that YAML reads the byte-order mark
            return parse_config(OmegaConf.to_container(OmegaConf.load(file)))
    except (OSError, yaml.YAMLError, OmegaConfBaseException, UserError) as error:
        raise UserError(f"{path}: {' '.join(str(error).split())}") from None
