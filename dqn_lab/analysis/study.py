"""Sorting the runs of some folders into tasks and variants, with each seed counted once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dqn_lab.analysis.labels import (
    Label,
    Settings,
    differing_keys,
    listed,
    make_labels,
    printable,
    show,
    split_settings,
)
from dqn_lab.analysis.results import Result, read_result
from dqn_lab.config.identity import env_label, switches, variant_label
from dqn_lab.errors import UserError
from dqn_lab.runs.folder import find_runs

# A variant's name already tells these.
_SWITCH_KEYS = {"algo.double", "algo.head", "algo.n_step", "buffer.sampler", "network.dueling", "network.noisy"}
_SWITCH_KEYS |= {"algo.munchausen", "algo.epsilon.zipf"}


@dataclass(frozen=True)
class Group:
    """The seeds of one variant on one task."""

    env: str
    label: Label
    settings: Settings
    results: list[Result]  # by seed

    @property
    def variant(self) -> str:
        return str(self.label)

    @property
    def switches(self) -> dict[str, bool]:
        return switches(self.results[0].config)

    def finished(self, *keys: str) -> list[Result]:
        """The runs that finished, and have these curves."""
        return [result for result in self.results if result.status == "finished" and result.curves.keys() >= set(keys)]


@dataclass(frozen=True)
class Study:
    folders: list[Path]
    groups: list[Group]  # by task, then from the plainest variant to the richest
    notes: list[str]  # what a reader must know before trusting the numbers

    @property
    def results(self) -> list[Result]:
        return [result for group in self.groups for result in group.results]

    @property
    def tasks(self) -> dict[str, list[Group]]:
        tasks = defaultdict(list)
        for group in self.groups:
            tasks[group.env].append(group)
        return dict(tasks)


def read_study(folders: Sequence[Path]) -> Study:
    if not folders:
        raise UserError("Name at least one folder of runs.")
    runs = {run.path.resolve(): run for folder in sorted(folders) for run in find_runs(folder)}
    results, problems = [], []
    for run in runs.values():
        try:
            results.append(read_result(run))
        except UserError as error:
            problems.append(f"{error} The run is left out.")
    if not results:
        raise UserError(f"None of the {len(runs)} run(s) can be read. {problems[0]}")
    problems += [result.problem for result in results if result.problem]

    groups = _group(results)
    notes = [*_repeats(results, groups), *_confounds(groups), *problems]
    return Study(list(dict.fromkeys(folders)), groups, list(map(printable, notes)))


def _group(results: list[Result]) -> list[Group]:
    by_config: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for result in results:
        task, settings = split_settings(result.config)
        by_config[show(task), show(settings)].append(result)
    pools = [pool for alike in by_config.values() for pool in _split_by_code(alike)]

    configs = [pool[0].config for pool in pools]
    split = [split_settings(config) for config in configs]
    envs = make_labels([(env_label(config), task, "") for config, (task, _) in zip(configs, split, strict=True)])
    all_settings = [settings | {"code": _code(pool)} for pool, (_, settings) in zip(pools, split, strict=True)]
    labels = make_labels(list(zip(map(variant_label, configs), all_settings, map(str, envs), strict=True)))

    def order(item: tuple[Label, Group]) -> tuple[object, ...]:
        env, group = item
        on = group.switches.values()
        return env.name, env.order(), sum(on), [not is_on for is_on in on], group.label.name, group.label.order()

    groups = map(Group, map(str, envs), labels, all_settings, pools)
    return [group for _, group in sorted(zip(envs, groups, strict=True), key=order)]


def _split_by_code(alike: list[Result]) -> list[list[Result]]:
    """One pool for each version of the code, with each seed once. The earliest run with a score stands for a seed."""
    pools: dict[str, dict[int, Result]] = {}
    weights_seen = set()
    for result in sorted(alike, key=lambda r: (not r.counts, r.record.created if r.record else "", r.run.path)):
        if result.record and result.record.weights_sha256:
            if (weights := (result.seed, result.record.weights_sha256)) in weights_seen:
                continue
            weights_seen.add(weights)
        # A run without a score founds no pool of its own, and a seed that has one somewhere is not missing.
        if result.counts or not pools:
            pools.setdefault(result.code, {}).setdefault(result.seed, result)
        elif not any(result.seed in pool for pool in pools.values()):
            pools.get(result.code, next(iter(pools.values())))[result.seed] = result
    return [[pool[seed] for seed in sorted(pool)] for pool in pools.values()]


def _code(pool: list[Result]) -> str:
    return max(pool, key=lambda result: result.counts).code


def _repeats(results: list[Result], groups: list[Group]) -> Iterator[str]:
    kept = {result.run for group in groups for result in group.results}
    if repeats := [result.run.path for result in results if result.run not in kept]:
        yield f"{len(repeats)} run(s) repeat a seed of the same variant, which counts once: {listed(repeats, most=3)}."


def _confounds(groups: list[Group]) -> Iterator[str]:
    """Differences that could pass for a variant's doing."""
    for env, rivals in Study([], groups, []).tasks.items():
        differing = differing_keys([group.settings for group in rivals], where_used=True)
        if "train.steps" in differing:
            budgets = listed(f"{steps:,}" for steps in sorted({group.settings["train.steps"] for group in rivals}))
            yield f"On {env} the budgets differ ({budgets} steps). Areas under the curve cover the shortest."
        told = _SWITCH_KEYS | {"code", "train.steps"} | {key for group in rivals for key in group.label.details}
        if untold := [key for key in differing if key not in told]:
            yield f"On {env} the variants differ in more than their names say: {listed(untold)}."

    counted = [result for group in groups for result in group.results if result.counts]
    if len(codes := sorted({result.code for result in counted})) > 1:
        yield f"The runs come from different code ({listed(codes)}). A variant's seeds are pooled only within one."
    versions = defaultdict(list)
    for package, version in sorted(set().union(*(result.versions for result in counted))):
        versions[package].append(version)
    if mixed := [f"{package} ({listed(found)})" for package, found in versions.items() if len(found) > 1]:
        yield f"The runs come from different versions of {listed(mixed)}."
