"""Hydra's sweep grammar: which overrides vary, and the configs that they make."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, RangeSweep
from omegaconf import DictConfig

from dqn_lab.config.compose import configs_from, plain_errors
from dqn_lab.config.schema import MAX_RUNS, Config
from dqn_lab.errors import UserError
from dqn_lab.sweep.launcher import Launcher


@dataclass(frozen=True)
class Sweep:
    """Overrides, split into those that are fixed, those that vary, and the seeds, which are folded into packs."""

    launcher: Launcher
    fixed: list[str]
    varied: list[Override]
    seeds: list[Any] | None  # None unless they are swept

    @classmethod
    def parse(cls, launcher: Launcher, arguments: Sequence[str]) -> "Sweep":
        with plain_errors():
            parsed = OverridesParser.create(launcher.context.config_loader).parse_overrides(list(arguments))
        latest = {override.get_key_element(): override for override in parsed}
        swept = {key: override for key, override in latest.items() if override.is_sweep_override()}
        fixed = [str(override.input_line) for key, override in latest.items() if key not in swept]
        seeds = seed_values(swept.pop("seed")) if "seed" in swept else None
        return cls(launcher, fixed, list(swept.values()), seeds)

    def count_runs(self) -> int:
        for override in self.varied:
            if not override.is_discrete_sweep():
                raise UserError(f"{override.input_line} has no end of values. To search it, add search.trials=N.")
        return math.prod(map(size, self.varied)) * self.count_seeds()

    def count_seeds(self) -> int:
        seeds = self.seeds or self.launcher.composed.get("seed")
        return len(seeds) if isinstance(seeds, Sequence) else 1

    def grid(self) -> Iterator[Config]:
        """Every combination, once for each seed."""
        choices = [[f"{each.get_key_element()}={value}" for value in values(each)] for each in self.varied]
        for point in itertools.product(*choices):
            yield from self.configs(point)

    def configs(self, point: Sequence[str]) -> list[Config]:
        return configs_from(self._compose(point))

    def _compose(self, point: Sequence[str]) -> DictConfig:
        loader, master = self.launcher.context.config_loader, self.launcher.composed
        with plain_errors():
            composed = loader.load_sweep_config(master, [*self.fixed, *point])
            if self.seeds is not None:
                composed.seed = self.seeds
        return composed


def configs_of(sweeps: Sequence[Sweep]) -> Iterator[Config]:
    require_within_limit(sum(sweep.count_runs() for sweep in sweeps))
    for sweep in sweeps:
        yield from sweep.grid()


def require_within_limit(runs: int) -> None:
    if runs > MAX_RUNS:
        raise UserError(f"This sweep has {runs:,} runs, and the limit is {MAX_RUNS:,}. Split it.")


def size(override: Override) -> int:
    """How many values a sweep has, without listing a range."""
    sweep = override._value
    if not isinstance(sweep, RangeSweep):
        return len(values(override))
    assert sweep.start is not None
    assert sweep.stop is not None
    if not sweep.step or not math.isfinite(count := (sweep.stop - sweep.start) / sweep.step):
        raise UserError(f"{override.input_line} never ends.")
    return max(0, math.ceil(count))


def values(override: Override) -> list[str]:
    if isinstance(override._value, RangeSweep) and size(override) > MAX_RUNS:
        raise UserError(f"{override.input_line} has {size(override):,} values, and the limit is {MAX_RUNS:,} runs.")
    if not (found := list(override.sweep_string_iterator())):
        raise UserError(f"{override.input_line} has no values.")
    return found


def seed_values(override: Override) -> list[Any]:
    """`range(3)`, `0,1,2` and `[0,1],[2]` are all the same three seeds."""
    if not override.is_discrete_sweep():
        raise UserError(f"{override.input_line}: seeds are listed, as in seed=range(10).")
    values(override)
    return [seed for item in override.sweep_iterator() for seed in (item if isinstance(item, list) else [item])]
