"""Folding seeds into packs that fit the memory and keep the cores busy."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, replace
from math import ceil

from dqn_lab.config.schema import Config
from dqn_lab.envs.making import inspect_task
from dqn_lab.envs.task import Task
from dqn_lab.runs.checkpoints import checkpoint_steps
from dqn_lab.sweep.study import Entry
from dqn_lab.training.machine import Footprint, footprint, require_memory

PROCESS_BYTES = 500_000_000  # Python, torch and Numba, before any seed
_CACHE_BYTES = 32_000_000  # a common last level

# Rough microseconds, which only have to rank one way of packing against another.
_PACK_UPDATE, _SEED_UPDATE, _SEED_STEP, _MULTIPLICATIONS_A_MICROSECOND = 200, 20, 7, 20_000


@dataclass(frozen=True)
class Cohort:
    """Runs that can train together: they differ by seed alone, and stand at the same point."""

    entries: list[Entry]
    task: Task
    needs: Footprint

    @property
    def config(self) -> Config:
        return self.entries[0].config

    @property
    def best_on_a_core(self) -> int:
        """From 10 seeds, which share most of Python's overhead, to 32, or as many as stay in the cache."""
        return min(max(_CACHE_BYTES // self.needs.network, 10), 32)

    def cost(self) -> float:
        config, record, seeds = self.config, self.entries[0].record, len(self.entries)
        steps = max(config.train.steps - (record.step if record else 0), 1)
        extras = 1 + config.network.noisy / 2 + (config.algo.head != "scalar") / 2 + config.algo.double / 4
        update = (_SEED_UPDATE + self.needs.multiplications / _MULTIPLICATIONS_A_MICROSECOND) * extras
        return steps * (seeds * _SEED_STEP + (_PACK_UPDATE + seeds * update) / config.train.every)

    def split(self, largest: int) -> list["Cohort"]:
        seeds = len(self.entries)
        count = 1 if _is_bound(self.entries[0]) else ceil(seeds / largest)
        bounds = [seeds * index // count for index in range(count + 1)]
        return [replace(self, entries=self.entries[bounds[index] : bounds[index + 1]]) for index in range(count)]


def cohorts_of(entries: list[Entry]) -> list[Cohort]:
    """Group the runs, and check that each one's environment can be made."""
    groups = defaultdict(list)
    for entry in entries:
        together = entry.together if _is_bound(entry) or (entry.record and checkpoint_steps(entry.run)) else ()
        groups[repr(replace(entry.config, seed=(0,), out=None)), together].append(entry)
    tasks: dict[str, Task] = {}
    cohorts = []
    for group in groups.values():
        if _is_bound(group[0]):
            group.sort(key=lambda entry: entry.together.index(entry.config.seed[0]))
        config = group[0].config
        if (env := repr(config.env)) not in tasks:
            tasks[env] = inspect_task(config.env)
        cohorts.append(Cohort(group, tasks[env], footprint(config, tasks[env])))
    return cohorts


def workers_that_fit(cohorts: list[Cohort], *, wanted: int, memory: int) -> int:
    neediest = max((cohort.needs for cohort in cohorts), key=lambda needs: needs.memory)
    require_memory(neediest, memory - PROCESS_BYTES)
    return max(1, min(wanted, memory // (neediest.memory + PROCESS_BYTES)))


def make_packs(cohorts: list[Cohort], *, workers: int, memory_each: int, largest: int | None) -> list[Cohort]:
    """The packs with which `workers` processes finish soonest, the longest first.

    Large packs share Python's overhead, and small ones share the work evenly. With no `largest`, each suits a core.
    """

    limits = [
        max(1, min(largest or cohort.best_on_a_core, (memory_each - PROCESS_BYTES) // cohort.needs.memory))
        for cohort in cohorts
    ]

    def packs_of(size: int) -> list[Cohort]:
        packs = (pack for cohort, limit in zip(cohorts, limits, strict=True) for pack in cohort.split(min(size, limit)))
        return sorted(packs, key=Cohort.cost, reverse=True)

    def duration(packs: list[Cohort]) -> float:
        busy_until = [0.0] * workers
        for pack in packs:
            heapq.heapreplace(busy_until, busy_until[0] + pack.cost())
        return max(busy_until)

    largest = min(max(limits), max(len(cohort.entries) for cohort in cohorts))
    return min(map(packs_of, range(largest, 0, -1) if workers > 1 else [largest]), key=duration)


def _is_bound(entry: Entry) -> bool:
    """On a GPU, and with a user's own head or sampler, only the same pack is sure to repeat, so it stays as it was."""
    config = entry.config
    return bool(entry.together) and (
        config.device.startswith("cuda") or ":" in config.algo.head + config.buffer.sampler
    )
