"""From the runs that a command asks for to their results. Every check comes before anything is written."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import joblib
import psutil
import torch

from dqn_lab.config.options import LaunchOptions
from dqn_lab.errors import UserError, describe
from dqn_lab.runs.files import writing_to
from dqn_lab.runs.mirror import Mirror
from dqn_lab.runs.source import code_identity, own_modules
from dqn_lab.stopping import Hurried, deferred_signals
from dqn_lab.sweep.launcher import Launcher
from dqn_lab.sweep.packing import Cohort, cohorts_of, make_packs, workers_that_fit
from dqn_lab.sweep.study import Entry, by_study, enrol, require_free, require_same_code
from dqn_lab.sweep.workers import Order
from dqn_lab.terminal.outcome import show_dry_run, show_outcome
from dqn_lab.terminal.progress import following
from dqn_lab.training.machine import with_resolved_device
from dqn_lab.training.sitting import train_runs

_LARGEST_GPU_PACK = 128


@dataclass(frozen=True)
class _Plan:
    packs: list[Cohort]
    workers: int  # in each job
    threads: int


def launch(
    entries: list[Entry],
    options: LaunchOptions,
    *,
    command: list[str],
    launcher: Launcher | None = None,
    quiet: bool = False,
    once_checked: Callable[[], None] = lambda: None,
    part_of: Path | None = None,
) -> bool:
    """Train what is unfinished, in this process or through the launcher. True if every run is then finished.

    `part_of` is the folder to resume, where that is more than the runs' study.
    """
    if not options.allow_changed_code:
        require_same_code(entries)
    unfinished = [entry for entry in entries if not entry.is_kept]
    require_free(unfinished)
    plan = _plan(cohorts_of(unfinished), options, launcher) if unfinished else _Plan([], 0, 0)
    if options.dry_run:
        show_dry_run(entries, plan.packs, plan.workers)
        return True

    mirror = Mirror([entry.run for entry in unfinished if entry.config.wandb.mode != "disabled"])
    if unfinished:
        try:
            with deferred_signals(), writing_to(unfinished[0].study):  # half a study could not be resumed
                once_checked()
                enrol(unfinished, {entry.run: pack.task for pack in plan.packs for entry in pack.entries}, command)
            with mirror, nullcontext() if quiet else following(unfinished):
                _train(plan, options, launcher)
        except KeyboardInterrupt as stop:
            if not quiet and not isinstance(stop, Hurried):
                is_queued = launcher is not None and launcher.is_slurm
                notes = mirror.notes + ["The jobs go on in Slurm; scancel stops them."] * is_queued
                show_outcome(entries, notes, part_of=part_of)
            raise
    if not quiet:
        show_outcome(entries, mirror.notes, part_of=part_of)
    return all(entry.run.record().status == "finished" for entry in entries)


def compare_afterwards(entries: list[Entry], options: LaunchOptions) -> None:
    """The runs are safe by now, so a comparison that cannot be made is no failure of the command."""
    if options.compare and not options.dry_run:
        from dqn_lab.analysis.report import compare_study

        try:
            compare_study(list(by_study(entries)))
        except UserError as error:
            print(f"No comparison: {error}")


def _plan(cohorts: list[Cohort], options: LaunchOptions, launcher: Launcher | None) -> _Plan:
    threads = max(cohort.config.threads for cohort in cohorts)
    if launcher and launcher.is_slurm:  # this machine's devices and memory say nothing of the nodes'
        launcher.require_usable_slurm()
        asked = launcher.settings
        gpus = asked.gpus_per_node or asked.gpus_per_task or int("gpu" in (asked.gres or ""))
        cores, memory = asked.cpus_per_task or 1, (asked.mem_gb or 4) * 2**30
    else:
        devices = {with_resolved_device(cohort.config, cohort.task).device for cohort in cohorts}
        gpus = 0 if devices == {"cpu"} else torch.cuda.device_count()
        cores, memory = joblib.cpu_count(), psutil.virtual_memory().available

    wanted = options.workers or gpus or cores // threads if launcher else 1
    workers = workers_that_fit(cohorts, wanted=wanted, memory=memory)
    largest = options.pack_size or (_LARGEST_GPU_PACK if gpus else None)
    packs = make_packs(cohorts, workers=workers, memory_each=memory // workers, largest=largest)
    # Other launchers on this machine, such as joblib's, run several jobs at once by themselves.
    has_own_workers = launcher is None or launcher.is_basic or launcher.is_slurm
    return _Plan(packs, workers if has_own_workers else 1, threads)


def _train(plan: _Plan, options: LaunchOptions, launcher: Launcher | None) -> None:
    if launcher is None:
        with deferred_signals() as stop:
            for pack in plan.packs:
                train_runs([entry.run for entry in pack.entries], stop)
        return
    orders = [
        Order(
            runs=[str(entry.run.path.absolute()) for entry in pack.entries],
            expected_code=None if options.allow_changed_code else code_identity(own_modules(pack.config)),
        )
        for pack in plan.packs
    ]
    study = plan.packs[0].entries[0].study
    try:
        launcher.launch(study, orders, workers=plan.workers, threads=plan.threads)
    except Exception as error:
        raise UserError(
            f"The launcher failed: {describe(error)}\nSee {study / '.launch'} for its logs; dqn-lab resume tries again."
        ) from error
