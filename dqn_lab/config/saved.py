"""A run's `config.yaml`, through libyaml: a study may hold thousands."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from dqn_lab.config.parsing import dump_config, parse_config
from dqn_lab.config.schema import Config
from dqn_lab.errors import UserError


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        counts = Counter(str(key.value) for key, _ in node.value)
        for key, _ in reversed(node.value):
            if counts[str(key.value)] > 1:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


class _Dumper(yaml.CSafeDumper):
    pass


# YAML 1.1 reads 1e-3 as text. Hydra reads it as a number, and so must a saved config.
for _side in (_Loader, _Dumper):
    _side.add_implicit_resolver(
        "tag:yaml.org,2002:float", re.compile(r"[-+]?\d[\d_]*(\.\d*)?[eE][-+]?\d+$"), list("-+0123456789")
    )


def to_yaml(data: object) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:  # as bytes, so that YAML reads the byte-order mark
            return yaml.load(file, _Loader)
    except (OSError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read {path}: {' '.join(str(error).split())}") from None


def config_to_yaml(config: Config) -> str:
    return to_yaml(dump_config(config))


def load_config(path: Path) -> Config:
    """Read a saved config as it stands: no defaults are added, and nothing is interpolated."""
    data = read_yaml(path)
    try:
        return parse_config(data)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
