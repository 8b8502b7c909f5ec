"""What `dqn-lab resume` asks for: the saved runs, more seeds of them, or more steps."""

from dataclasses import replace
from pathlib import Path

from dqn_lab.config.identity import config_digest
from dqn_lab.config.schema import MAX_RUNS, Config
from dqn_lab.envs.making import with_registered_id
from dqn_lab.errors import UserError
from dqn_lab.runs.checkpoints import checkpoint_steps
from dqn_lab.runs.folder import Run, find_runs
from dqn_lab.sweep.amending import Amendments
from dqn_lab.sweep.journal import JOURNAL
from dqn_lab.sweep.study import Entry, entries_for, require_whole_launch, saved_entry

_MAY_CHANGE = ("wandb.", "checkpoint.", "device", "threads", "cuda_graphs")


def runs_and_searches(folder: Path) -> tuple[list[Run], list[Path]]:
    """The searches in and below the folder, and the runs that belong to none of them."""
    searches = sorted(path.parent for path in folder.rglob(JOURNAL))
    if folder in searches:
        return [], searches
    return [run for run in find_runs(folder) if not any(map(run.path.is_relative_to, searches))], searches


def entries_to_resume(runs: list[Run], amendments: Amendments) -> list[Entry]:
    settings = dict(amendments.settings)
    growth = {key: settings.pop(key) for key in ("seed", "train.steps") if key in settings}
    if refused := next((key for key in settings if not key.startswith(_MAY_CHANGE)), None):
        Amendments({refused: settings[refused]}, []).apply(runs[0].config())  # an unknown key gets its suggestion
        raise UserError(f"{refused} cannot change in a run that has been made. dqn-lab reproduce makes a new one.")

    entries = [saved_entry(run) for run in runs]
    entries = [replace(entry, config=Amendments(settings, []).apply(entry.config)) for entry in entries]
    for study in {entry.study for entry in entries}:
        require_whole_launch(study, is_growing=bool(growth))
    for env in {entry.config.env.id: entry.config.env for entry in entries}.values():
        with_registered_id(env)
    if growth and (loose := next((entry for entry in entries if entry.study == entry.run.path), None)):
        raise UserError(f"{loose.run.path} is not inside a study, so there is no place for more runs beside it.")

    if "train.steps" in growth:
        entries = _with_more_steps(entries, growth["train.steps"])
    if "seed" in growth:
        entries = _with_more_seeds(entries, growth["seed"])
    return entries


def _with_more_seeds(entries: list[Entry], seeds: object) -> list[Entry]:
    examples = {entry.run.path.parent: entry for entry in entries}.values()
    wanted = [Amendments({"seed": seeds, "out": str(entry.study)}, []).apply(entry.config) for entry in examples]
    if (count := sum(len(config.seed) for config in wanted)) > MAX_RUNS:
        raise UserError(f"That makes {count:,} runs, and the limit is {MAX_RUNS:,}.")
    more = entries_for(one for config in wanted for one in config.each_seed())
    return list({entry.run.path.resolve(): entry for entry in (*more, *entries)}.values())


def _with_more_steps(entries: list[Entry], steps: object) -> list[Entry]:
    """A longer run has another identity, so it gets its own folder, and starts from a copy of the checkpoint."""
    superseded = {_key(_before_it_grew(entry.config)) for entry in entries if entry.config.train.earlier_budgets}
    longer = []
    for entry in entries:
        record, train = entry.record, entry.config.train
        if _key(entry.config) in superseded or not record or record.diverged:
            continue
        if Amendments({"train.steps": steps}, []).apply(entry.config).train.steps == train.steps:
            longer.append(entry)
            continue
        changes = {"train.steps": steps, "train.earlier_budgets": train.budgets, "out": str(entry.study)}
        if record.status != "finished":
            raise UserError(f"{entry.run.path} is not finished. Resume it first, without train.steps.")
        if record.step not in checkpoint_steps(entry.run):
            raise UserError(f"{entry.run.path} has dropped its replay. Only runs with checkpoint.keep=true can go on.")
        (placed,) = entries_for([Amendments(changes, []).apply(entry.config)])
        longer.append(replace(placed, continues=entry.run, together=record.pack))
    return longer


def _before_it_grew(config: Config) -> Config:
    *earlier, steps = config.train.earlier_budgets
    return replace(config, train=replace(config.train, steps=steps, earlier_budgets=tuple(earlier)))


def _key(config: Config) -> tuple[str, int]:
    return config_digest(config), config.seed[0]
