"""Overrides on saved configs, which owe nothing to today's packaged defaults."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser

from dqn_lab.config.compose import GROUPS, as_meant, plain_errors
from dqn_lab.config.parsing import dump_config, parse_config
from dqn_lab.config.schema import Config
from dqn_lab.errors import UserError
from dqn_lab.sweep.grid import seed_values


@dataclass(frozen=True)
class Amendments:
    settings: dict[str, Any]  # by dotted key
    for_the_command: list[str]  # the launcher's and `launch.*`

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> "Amendments":
        settings, for_the_command = {}, []
        with plain_errors():
            for override in OverridesParser.create().parse_overrides(list(map(as_meant, arguments))):
                key, line = override.key_or_group, str(override.input_line)
                if key.startswith(("hydra/", "hydra.", "launch.")):
                    for_the_command.append(line)
                elif key in GROUPS or override.is_delete():
                    raise UserError(f"{line}: a saved config has no groups. Set its keys, as in algo.double=true.")
                elif not override.is_sweep_override():
                    settings[key] = override.value()
                elif key == "seed" and override.is_discrete_sweep():
                    settings[key] = seed_values(override)
                else:
                    raise UserError(f"{line} is a sweep. Only the seed can be swept here.")
        return cls(settings, for_the_command)

    def apply(self, config: Config) -> Config:
        data = dump_config(config)
        for key, value in self.settings.items():
            *sections, name = key.split(".")
            node = data
            for section in sections:
                if not isinstance(node := node.setdefault(section, {}), dict):
                    raise UserError(f"Unknown setting {key}: {section} is a single value.")
            node[name] = value
        return parse_config(data)
