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

from dqn_lab.config.options import Options
from dqn_lab.config.parsing import parse_config, parse_options, unknown_key_message
from dqn_lab.config.schema import Config
from dqn_lab.errors import UserError, suggest

CONFIG_MODULE = "dqn_lab.conf"
GROUPS = ("algo", "buffer", "env", "experiment", "network")

_GROUP_KEYS = {f"+{group}" if group == "experiment" else group for group in GROUPS}  # it has no default
_OPTIONS = ("launch", "search")
_FREE_FORM = ("env.kwargs", "env.wrappers", "algo.kwargs", "network.kwargs", "buffer.kwargs")
_FREE_TEXT = {"out", "wandb.project", "wandb.entity"}


def _forever(reward: float, *, _root_: DictConfig) -> float | None:
    """`${forever:r}`: the discounted return of r at every step.

    Null, so that each seed finds its own support, where γ leaves it unbounded or other settings may change the rewards.
    """
    gamma = OmegaConf.select(_root_, "algo.gamma")
    is_altered = any(OmegaConf.select(_root_, key) for key in ("env.kwargs", "env.wrappers", "algo.munchausen"))
    is_known = isinstance(gamma, int | float) and 0 <= gamma < 1 and not is_altered
    return round(reward / (1 - gamma), 6) if is_known else None


OmegaConf.register_new_resolver("forever", _forever, replace=True)


@contextmanager
def composing(overrides: Sequence[str]) -> Iterator[DictConfig]:
    """What `dqn-lab train` composes from these overrides, with Hydra's own node, while Hydra is set up."""
    with hydra.initialize_config_module(CONFIG_MODULE, version_base="1.3"):
        with plain_errors():
            composed = hydra.compose("config", list(map(as_meant, overrides)), return_hydra_config=True)
        yield composed


def options_from(composed: DictConfig) -> Options:
    with plain_errors():
        return parse_options(_resolved(composed, _OPTIONS))


def configs_from(composed: DictConfig) -> list[Config]:
    """One config for each seed."""
    keys = [key for key in map(str, composed) if key not in (*_OPTIONS, "hydra")]
    with plain_errors():
        for key in _FREE_FORM:
            if OmegaConf.is_config(node := OmegaConf.select(composed, key)) and "oc.env" in str(node):
                raise UserError(
                    f"{key} reads an environment variable, whose value would be saved with the run and sent to W&B. "
                    "Read it in your own code, or write the value out."
                )
        if "${seed}" in str(composed) and OmegaConf.is_list(composed.get("seed")):  # each seed resolves its own
            alone = (cast(DictConfig, OmegaConf.merge(composed, {"seed": seed})) for seed in composed.seed)
            return [_checked(_resolved(one, keys)) for one in alone]
        return _checked(_resolved(composed, keys)).each_seed()


def _resolved(composed: DictConfig, keys: Sequence[str]) -> dict[str, Any]:
    values = {key: composed[key] for key in keys}
    return {
        key: OmegaConf.to_container(value, resolve=True, throw_on_missing=True) if OmegaConf.is_config(value) else value
        for key, value in values.items()
    }


def _checked(data: dict[str, Any]) -> Config:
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
    if override == "--dry-run":
        return "launch.dry_run=true"
    key, equals, value = override.partition("=")
    if not equals:
        return override
    if key == "tuned":  # Hydra would ignore a name that it does not know
        raise UserError('tuned follows from algo and env, and takes no value. To leave it out, write "~tuned".')
    if key in _GROUP_KEYS:
        if value.lower() in ("", "null"):
            raise UserError(f"{key} has no value. Give it one of the options that --help lists.")
        group = files(CONFIG_MODULE) / key.lstrip("+")
        options = (name.lower() if (group / f"{name.lower()}.yaml").is_file() else name for name in value.split(","))
        return f"{key}={','.join(options)}"
    if key in _FREE_TEXT and value != "null" and "${" not in value and not value.startswith(("'", '"')):
        return f"{key}={quoted(value)}"
    if re.match(r"(env|algo|network|buffer)\.kwargs(\.|$)", key):
        return f"++{override}"
    return override


def quoted(text: str) -> str:
    """The text as the value of an override."""
    return QuotedString(text, Quote.single).with_quotes()


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn Hydra's and OmegaConf's complaints about the input into a `UserError`."""
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise UserError(_explain(error)) from None


def _explain(error: Exception) -> str:
    message = str(error).strip()
    if isinstance(error, MissingConfigException) and "submitit" in str(error.missing_cfg_file):
        return 'Slurm needs an extra: pip install ".[slurm]"'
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
