"""The edge where Hydra stops: overrides in, a checked `Config` out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from importlib.resources import files
from typing import Any, cast

import hydra
import yaml
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from dqn_lab.config.parsing import parse_config, unknown_key_message
from dqn_lab.config.schema import Config
from dqn_lab.errors import UserError, suggest

CONFIG_MODULE = "dqn_lab.conf"

_GROUPS = {"algo", "network", "buffer", "env", "+experiment"}
_FREE_TEXT = {"out", "wandb.project", "wandb.entity"}


def _forever(reward: float, *, _root_: DictConfig) -> float | None:
    """`${forever:r}`: the discounted return of r at every step.

    Null, so that each seed finds its own support, where γ leaves it unbounded or `env.kwargs` may change the rewards.
    """
    gamma = OmegaConf.select(_root_, "algo.gamma")
    is_known = isinstance(gamma, int | float) and 0 <= gamma < 1 and not OmegaConf.select(_root_, "env.kwargs")
    return round(reward / (1 - gamma), 6) if is_known else None


OmegaConf.register_new_resolver("forever", _forever, replace=True)


def compose(overrides: Sequence[str]) -> Config:
    """The config that `dqn-lab train` makes of these overrides."""
    with plain_errors(), hydra.initialize_config_module(CONFIG_MODULE, version_base="1.3"):
        return from_hydra(hydra.compose("config", [as_meant(override) for override in overrides]))


def from_hydra(composed: DictConfig) -> Config:
    data = cast(dict[str, Any], OmegaConf.to_container(composed, resolve=True, throw_on_missing=True))
    accepts = str(data["env"].pop("accepts", "*")) if isinstance(data.get("env"), dict) else "*"
    config = parse_config(data)
    if not fnmatch(config.env.id.lower(), accepts.lower()):
        raise UserError(
            f"This env option has settings for {accepts}, not for env.id={config.env.id}. "
            "Leave the option out, or use env=gym."
        )
    return config


def as_meant(override: str) -> str:
    """Rewrite an override that Hydra would refuse or misread although its meaning is plain."""
    key, equals, value = override.partition("=")
    if not equals:
        return override
    if key in _GROUPS:
        if value.lower() in ("", "null"):
            raise UserError(f"{key} has no value. Give it one of the options that --help lists.")
        group = files(CONFIG_MODULE) / key.lstrip("+")
        options = (name.lower() if (group / f"{name.lower()}.yaml").is_file() else name for name in value.split(","))
        return f"{key}={','.join(options)}"
    if key in _FREE_TEXT and value != "null" and "${" not in value and not value.startswith(("'", '"')):
        return f"{key}={QuotedString(value, Quote.single).with_quotes()}"
    if key == "env.kwargs" or key.startswith("env.kwargs."):
        return f"++{override}"
    return override


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's complaints about the input into a `UserError`."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise UserError(_explain(error)) from None


def _explain(error: Exception) -> str:
    message = str(error).strip()
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        group, _, option = error.missing_cfg_file.rpartition("/")
        hint = suggest(option, error.options)
        return f"Unknown option {group}={option}.{hint}\nThe options are {', '.join(error.options)}."
    if isinstance(error, OverrideParseException):
        return f"Cannot read {error.override}: {message.splitlines()[0]}.\nWrite key=value, or key='odd text'."
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} has no value. Give it one."
    if isinstance(error, OmegaConfBaseException):
        return f"{error.full_key}: {message.splitlines()[0]}"
    if found := re.match(r"Could not override '([^']+)'", message):
        return unknown_key_message(found[1])
    if found := re.match(r"(?:Ambiguous value for argument|Sweep parameters) '(.+)'", message):
        return f"{found[1]} is a sweep, which needs -m. A list is written in brackets, as in [0,1,2]."
    return " ".join(message.partition("\n\nConfig search path")[0].split())
