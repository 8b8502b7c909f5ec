"""A study's runs: which a command asks for, which exist already, and writing the rest."""

import secrets
import shlex
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from dqn_lab.config.identity import config_digest, config_folder, env_label, run_folder
from dqn_lab.config.schema import Config, EnvConfig
from dqn_lab.envs.making import inspect_task, suited_to, with_registered_id
from dqn_lab.envs.task import Task
from dqn_lab.errors import UserError
from dqn_lab.runs.checkpoints import checkpoint_path
from dqn_lab.runs.files import replace_file
from dqn_lab.runs.folder import Run, timestamp
from dqn_lab.runs.record import Record
from dqn_lab.runs.source import code_identity, differences, keep_source, own_modules

_UNFINISHED_LAUNCH = ".enrolling"
_LOCK_PATIENCE_SECONDS = 5.0  # the workers of a killed command need a moment to checkpoint and leave


@dataclass(frozen=True, eq=False)
class Entry:
    """A run that a command asks for."""

    study: Path
    run: Run
    config: Config
    record: Record | None  # as it was before the command; None if the run is new
    continues: Run | None = None  # the finished run that a new one trains further
    together: tuple[int, ...] = ()  # the pack that the run has begun in, or is to repeat

    @cached_property
    def config_name(self) -> str:
        return config_folder(self.config).as_posix()

    @property
    def is_kept(self) -> bool:
        return self.record is not None and self.record.is_over


def by_config(entries: list[Entry]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.config_name, []).append(entry)
    return groups


def by_study(entries: list[Entry]) -> dict[Path, list[Entry]]:
    groups: dict[Path, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.study, []).append(entry)
    return groups


def new_study_path() -> Path:
    return Path("runs", f"{datetime.now():%Y-%m-%d_%H-%M-%S}-{secrets.token_hex(3)}")


def study_of(run: Run, config: Config) -> Path | None:
    """`None` for a run folder that has been taken out of its study."""
    path = run.path.resolve() if len(run.path.parts) < 3 or ".." in run.path.parts else run.path
    is_in_place = path.parent.name.endswith(config_digest(config)) and path.parent.parent.name == env_label(config)
    return path.parents[2] if is_in_place else None


def entries_for(configs: Iterable[Config]) -> list[Entry]:
    """Place configs, each with one seed, in their studies. Nothing is written."""
    default_out = str(new_study_path())
    inspected: dict[str, tuple[EnvConfig, Task]] = {}
    entries: dict[Path, Entry] = {}
    asked: dict[Path, Config] = {}
    for config in configs:
        if (as_typed := repr(config.env)) not in inspected:
            inspected[as_typed] = with_registered_id(config.env), inspect_task(config.env)
        env, task = inspected[as_typed]
        config = suited_to(replace(config, env=env, out=config.out or default_out), task)
        study = Path(config.out or default_out).expanduser()
        run = Run(study / run_folder(config))
        if asked.setdefault(run.path, config) != config:
            raise UserError(
                f"Two configs would be the one run {run.path}: they differ only in device, threads, cuda_graphs, "
                "env.dynamics, log, checkpoint or wandb. Give each its own out=."
            )
        entries[run.path] = _entry(study, run, config)
    return list(entries.values())


def saved_entry(run: Run) -> Entry:
    record, config = run.record(), run.config()
    if (config_digest(config), config.seed) != (record.config_digest, (record.seed,)):
        raise UserError(
            f"{run.config_path} has been edited since the run was made. "
            "Undo that, or train the edited config with dqn-lab reproduce."
        )
    return Entry(study_of(run, config) or run.path, run, config, record, together=record.pack)


def _entry(study: Path, run: Run, config: Config) -> Entry:
    if not run.record_path.exists():
        if run.policy_path.exists() or run.log_path.exists():
            raise UserError(f"{run.path} holds a run that has lost its run.json. Move it, or choose another out=.")
        return Entry(study, run, config, None)
    saved = saved_entry(run)
    if saved.record and saved.record.sittings:  # what decides its bits and its curves is settled
        config = replace(saved.config, wandb=config.wandb, checkpoint=config.checkpoint)
    return replace(saved, study=study, config=config)


def require_whole_launch(study: Path, *, is_growing: bool) -> None:
    """Only the command that was cut short knows which runs are missing. That may be a `resume` that adds some."""
    if (marker := study / _UNFINISHED_LAUNCH).exists():
        command = marker.read_text(encoding="utf-8")
        if not (is_growing and command.startswith("dqn-lab resume")):
            raise UserError(f"{study} was cut short before all its runs were written. Run this again:\n{command}")


def require_free(entries: list[Entry]) -> None:
    for entry in entries:
        if entry.record and entry.run.is_locked(patience=_LOCK_PATIENCE_SECONDS):
            raise UserError(f"Another process is training {entry.run.path}. Wait for it, or stop it.")


def require_same_code(entries: list[Entry]) -> None:
    """Of every result in the studies, and not only of those that the command names."""
    for study, modules in {(entry.study, own_modules(entry.config)) for entry in entries}:
        now = code_identity(modules)
        paths = [*study.glob("*/*/seed-*/run.json"), *study.glob("run.json")]
        for run in (Run(path.parent) for path in paths):
            for sitting in run.record().sittings:
                if changes := differences(sitting.provenance, now, study):
                    listed = ", ".join(changes[:6]) + (f" and {len(changes) - 6} more" if len(changes) > 6 else "")
                    raise UserError(
                        f"{run.path} was made by other code. Changed since: {listed}.\n"
                        "To mix the results all the same, add launch.allow_changed_code=true."
                    )


def enrol(entries: list[Entry], tasks: dict[Run, Task], command: list[str]) -> None:
    """Write the folder of every run that is to train, and mark it as pending."""
    for study, own in by_study(entries).items():
        marker = study / _UNFINISHED_LAUNCH
        study.mkdir(parents=True, exist_ok=True)
        with FileLock(study / f"{_UNFINISHED_LAUNCH}.lock"):
            if not all(entry.record for entry in own):
                replace_file(marker, shlex.join(naming_out(command, study)).encode())
            for modules in {own_modules(entry.config) for entry in own}:
                keep_source(study, modules)
            for entry in own:
                entry.run.path.mkdir(parents=True, exist_ok=True)
                with suppress(Timeout), entry.run.lock():  # or another command is training it by now
                    _write_pending(entry, tasks[entry.run], command)
            marker.unlink(missing_ok=True)


def naming_out(command: list[str], study: Path) -> list[str]:
    """The command, such that running it again adds to the same study."""
    is_named = command[1] == "resume" or any(argument.startswith("out=") for argument in command)
    return command if is_named else [*command, f"out={study}"]


def _write_pending(entry: Entry, task: Task, command: list[str]) -> None:
    run = entry.run
    record = run.record() if run.record_path.exists() else None
    if record and (record.is_over or not entry.record):  # another command has finished or made it since the checks
        return
    run.write_config(entry.config)
    record = record or _new_record(entry, task, command)
    run.metrics_path.touch()
    run.write_record(record.model_copy(update={"status": "pending", "error": None}))


def _new_record(entry: Entry, task: Task, command: list[str]) -> Record:
    record = Record(
        id=secrets.token_hex(8),
        seed=entry.config.seed[0],
        config_digest=config_digest(entry.config),
        task=asdict(task),
        command=command,
        created=timestamp(),
    )
    if entry.continues:
        earlier = entry.continues.record()
        shutil.copyfile(entry.continues.metrics_path, entry.run.metrics_path)
        shutil.copyfile(checkpoint_path(entry.continues, earlier.step), checkpoint_path(entry.run, earlier.step))
        record.step, record.pack, record.sittings = earlier.step, earlier.pack, earlier.sittings
    return record
