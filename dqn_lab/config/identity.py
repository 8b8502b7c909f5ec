"""What makes two runs the same experiment, and the names that follow from it."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from dqn_lab.config.parsing import dump_config
from dqn_lab.config.schema import Config

_NOT_IDENTITY = {"seed", "out", "device", "threads", "cuda_graphs", "log", "checkpoint", "wandb"}


def learning_settings(config: Config, *, exclude_defaults: bool = False) -> dict[str, Any]:
    """The settings that make up a config's identity: not its seed, nor where it runs or reports."""
    data = dump_config(config, exclude_defaults=exclude_defaults)
    data["env"].pop("dynamics", None)  # like the device, it changes the rounding alone
    return {key: value for key, value in data.items() if key not in _NOT_IDENTITY}


def config_digest(config: Config) -> str:
    return _digest(json.dumps(learning_settings(config, exclude_defaults=True), sort_keys=True))


def switches(config: Config) -> dict[str, bool]:
    """Which of Rainbow's six ideas are on, by the name of the `algo` option that adds each."""
    return {
        "double": config.algo.double,
        "dueling": config.network.dueling,
        "noisy": config.network.noisy,
        "per": config.buffer.sampler == "prioritized",
        "nstep": config.algo.n_step > 1,
        "c51": config.algo.head == "categorical",
    }


def variant_label(config: Config) -> str:
    """`dqn`, `double-per`, `rainbow-no-noisy`, `fast-per`: read from the switches, however they were set."""
    on = [name for name, is_on in switches(config).items() if is_on]
    off = [name for name, is_on in switches(config).items() if not is_on]
    if recipe := config.algo.recipe:
        # Holding random actions is among a recipe's settings for each task, and its label must not vary by task.
        in_use = [*on, *_beyond_rainbow(config)]
        added = [name for name in in_use if name not in (*recipe.switches, "ez")]
        words = [recipe.name, *added, *(f"no-{name}" for name in recipe.switches if name not in in_use)]
    else:
        base = ["-no-".join(["rainbow", *off])] if len(off) <= 1 else on
        words = [*base, *_beyond_rainbow(config)]
    return "-".join(words)[:52].rstrip("-") or "dqn"


def _beyond_rainbow(config: Config) -> list[str]:
    heads = {"scalar": "", "categorical": "", "quantile": "qrdqn", "implicit": "iqn"}
    samplers = {"uniform": "", "prioritized": "", "rank": "rank"}
    head, sampler = config.algo.head, config.buffer.sampler
    names = [heads.get(head, _slug(head).lower()), samplers.get(sampler, _slug(sampler).lower())]
    return list(filter(None, [*names, "munchausen" * config.algo.munchausen, "ez" * bool(config.algo.epsilon.zipf)]))


def env_label(config: Config) -> str:
    """The environment's id without its module, safe as a folder name and as a W&B tag."""
    label = _slug(config.env.id) or "env"
    return label if len(label) <= 48 else f"{label[:37]}-{_digest(label)}"


def config_folder(config: Config) -> Path:
    """`<env>/<variant>`. The digest covers every learning setting, so no two configs share it."""
    return Path(env_label(config), f"{variant_label(config)}-{config_digest(config)}")


def run_folder(config: Config) -> Path:
    """Where in a study the run of a config with one seed lies."""
    return config_folder(config) / f"seed-{config.seed[0]}"


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", name.rpartition(":")[2]).strip("-")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]
