"""Naming tasks and variants by what differs between them."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from dqn_lab.config.identity import learning_settings
from dqn_lab.config.schema import Config

Settings = dict[str, Any]  # by dotted key

_LONGEST_VALUE = 40
_OF_THE_TASK = ("env.id.", "env.kwargs.", "env.wrappers.", "env.atari.noop_max.")


class Label(NamedTuple):
    name: str  # `rainbow`, `CartPole-v1`
    details: Settings  # what tells it from others of that name

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{printable(key)}={_short(value)}" for key, value in self.details.items())])

    def order(self) -> list[tuple[str, bool, Any]]:
        """A sort key under which 2 comes before 10."""
        return [
            (key, True, value) if is_number(value) else (key, False, show(value)) for key, value in self.details.items()
        ]


def split_settings(config: Config) -> tuple[Settings, Settings]:
    """The settings that make the task, and those that make the variant. What has no effect on scores is in neither."""
    unused = _unused(config)
    settings = {key: value for key, value in _flat(learning_settings(config)) if not f"{key}.".startswith(unused)}
    task = {key: settings.pop(key) for key in list(settings) if f"{key}.".startswith(_OF_THE_TASK)}
    return task, settings


def _unused(config: Config) -> tuple[str, ...]:
    algo, network = config.algo, config.network
    unused_if = {
        "eval.every eval.episodes algo.recipe": True,
        "algo.loss": algo.head != "scalar",
        "algo.atoms algo.v_min algo.v_max": algo.head != "categorical",
        "algo.quantiles algo.kappa": algo.head not in ("quantile", "implicit"),
        "algo.soft": not algo.munchausen,
        "algo.epsilon": network.noisy,
        "algo.epsilon.fraction": algo.epsilon.steps is not None,
        "network.noise network.sigma0": not network.noisy,
        "network.stream_layers": not network.dueling and algo.head != "implicit",
        "buffer.alpha buffer.beta buffer.epsilon": config.buffer.sampler not in ("prioritized", "rank"),
        "train.target_every": config.train.tau < 1,
    }
    return tuple(f"{key}." for keys, is_unused in unused_if.items() if is_unused for key in keys.split())


def _flat(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in section.items():
        if isinstance(value, dict) and not prefix.startswith("env.kwargs."):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def make_labels(items: list[tuple[str, Settings, str]]) -> list[Label]:
    """A label for each (name, settings, scope), with the keys that differ within any one scope under its name.

    A variant's scope is its task: what tasks bring with them, such as a budget, then stays out of its label.
    """
    rivals = defaultdict(list)
    for name, settings, scope in items:
        rivals[name, scope].append(settings)
    keys: dict[str, set[str]] = defaultdict(set)
    for (name, _), group in rivals.items():
        keys[name].update(differing_keys(group))
    return [
        Label(name, {key: settings[key] for key in sorted(keys[name] & set(settings))}) for name, settings, _ in items
    ]


def differing_keys(group: list[Settings], *, where_used: bool = False) -> list[str]:
    """The keys on which the settings disagree. Lacking a key is a disagreement, unless `where_used`."""
    keys = dict.fromkeys(key for settings in group for key in settings)
    return [
        key
        for key in keys
        if len({show(settings[key]) for settings in group if key in settings}) > 1
        or not (where_used or all(key in settings for settings in group))
    ]


def show(value: Any) -> str:
    """A value as an override would spell it. Different values never look the same."""
    if isinstance(value, str) and re.fullmatch(r"(?!(true|false|null)$)[A-Za-z][\w./:+-]*", value):
        return value
    return printable(json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True))


def _short(value: Any) -> str:
    text = show(value)
    if len(text) <= _LONGEST_VALUE:
        return text
    return f"{text[: _LONGEST_VALUE - 7]}…{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that none reaches a terminal or a table."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def listed(names: Iterable[object], *, most: int = 8) -> str:
    """`a, b and c`."""
    words = list(map(str, names))
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
