"""Finding the variants that a claim is about, and measuring each of their seeds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import pandas as pd

from dqn_lab.analysis.comparison import Comparison
from dqn_lab.analysis.labels import Settings, is_number, listed, show, split_settings
from dqn_lab.analysis.results import Curve
from dqn_lab.analysis.study import Group


class NoVerdictError(Exception):
    """The study has a claim's task, but not exactly the variants that the claim is about."""


@dataclass(frozen=True)
class Arm:
    """One variant on one task."""

    comparison: Comparison
    group: Group

    @cached_property
    def settings(self) -> Settings:
        """The task's too."""
        return split_settings(self.group.results[0].config)[0] | self.group.settings

    def has(self, wanted: Settings) -> bool:
        return all(self.settings.get(key) == value for key, value in wanted.items())

    def task(self) -> Any:
        """The environment, which knows its true values."""
        from dqn_lab.envs.making import make_plain_env, with_registered_id  # other comparisons need no Gymnasium

        return make_plain_env(with_registered_id(self.group.results[0].config.env)).unwrapped

    def scores(self, column: str) -> pd.Series:
        """By seed, as the comparison takes them: a seed that diverged has the task's worst."""
        return self.comparison.scores.rows(self.group.env, self.group.variant).set_index("seed")[column]

    def highest(self, key: str) -> pd.Series:
        """Of each seed that finished."""
        return pd.Series({seed: curve.values.max() for seed, curve in self._finished(key).items()})

    def curves(self, key: str, *, after: float = -1) -> pd.DataFrame:
        """A row for each step, and a column for each seed that finished."""
        curves = self._finished(key)
        steps = min((curve.steps[curve.steps > after] for curve in curves.values()), key=len)
        return pd.DataFrame({seed: curve.at(steps) for seed, curve in curves.items()}, steps)

    def returns(self) -> pd.DataFrame:
        """As `curves`, with the seeds that diverged at the task's worst throughout."""
        finals = self.scores("final")
        diverged = finals[self.scores("status") == "diverged"]
        return pd.concat([curves := self.curves("eval/return"), pd.DataFrame(diverged.to_dict(), curves.index)], axis=1)

    def _finished(self, key: str) -> dict[int, Curve]:
        if not (results := self.group.finished(key)):
            raise NoVerdictError(f"no finished run of {self.group.variant} on {self.group.env} has {key}")
        return {result.seed: result.curves[key] for result in results}


@dataclass(frozen=True)
class Evidence:
    arms: list[Arm]

    @classmethod
    def of(cls, comparison: Comparison) -> "Evidence":
        scored = (group for group in comparison.study.groups if comparison.scores.has(group.env, group.variant))
        return cls([Arm(comparison, group) for group in scored])

    def keeping(self, is_wanted: Callable[[Arm], bool]) -> "Evidence":
        return Evidence(list(filter(is_wanted, self.arms)))

    def by_task(self) -> "dict[str, Evidence]":
        return {env: Evidence(list(arms)) for env, arms in groupby(self.arms, lambda arm: arm.group.env)}

    def named(self, name: str) -> "Evidence":
        return self.keeping(lambda arm: arm.group.label.name == name)

    def on(self, task: str) -> "Evidence":
        """`task` is a class of `envs.textbook`. Under wrappers or clipping its true values are no longer known."""
        asked = {"env.id": f"dqn_lab.envs.textbook:{task}-v0", "env.clip_rewards": False}
        return self.keeping(lambda arm: arm.has(asked) and not arm.settings["env.wrappers"])

    def levels(self, key: str, *, fewest: int = 1) -> list[Any]:
        """The numbers that a setting takes, in order."""
        found = sorted({arm.settings[key] for arm in self.arms if is_number(arm.settings.get(key))})
        if len(found) < fewest:
            raise NoVerdictError(f"it needs scores at {fewest} or more values of {key}")
        return found

    def one(self, name: str, settings: Settings | None = None) -> Arm:
        wanted = settings or {}
        found = [arm for arm in self.named(name).arms if arm.has(wanted)]
        if len(found) == 1:
            return found[0]
        described = " ".join([name, *(f"{key}={show(value)}" for key, value in wanted.items())])
        if not found:
            raise NoVerdictError(f"it needs a score of {described}")
        rivals = listed((f"{arm.group.variant} on {arm.group.env}" for arm in found), most=3)
        raise NoVerdictError(f"it needs one {described}, and there are {rivals}")


def nearest(levels: list[Any], usual: float) -> Any:
    return min(levels, key=lambda level: abs(level - usual))
