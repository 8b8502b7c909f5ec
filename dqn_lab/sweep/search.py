"""A search: Optuna proposes trials, each trains as a pack, and the winner is scored on fresh seeds."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hydra.core.override_parser.types import IntervalSweep, Override
from scipy.stats import trim_mean

from dqn_lab.config.identity import config_folder
from dqn_lab.config.options import Options
from dqn_lab.config.saved import config_to_yaml
from dqn_lab.config.schema import Config
from dqn_lab.errors import UserError
from dqn_lab.runs.files import replace_file, writing_to
from dqn_lab.runs.record import Record
from dqn_lab.sweep.grid import Sweep, require_within_limit, values
from dqn_lab.sweep.journal import JOURNAL, Journal, Trial
from dqn_lab.sweep.launch import launch
from dqn_lab.sweep.study import Entry, entries_for, naming_out, new_study_path

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution


class Search:
    def __init__(self, sweep: Sweep, options: Options, command: list[str]) -> None:
        try:
            import optuna
        except ImportError:
            raise UserError('search.trials needs an extra: pip install ".[search]"') from None
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        if not sweep.varied:
            raise UserError('search.trials has nothing to search. Add, say, "train.lr=tag(log,interval(1e-4,1e-2))".')
        self._sweep, self._options = sweep, options
        self._budget = options.search.trials or 0
        require_within_limit(self._budget * sweep.count_seeds())
        self._space = {override.get_key_element(): _distribution(override) for override in sweep.varied}
        self._folder = Path(str(sweep.launcher.composed.out or new_study_path())).expanduser()
        self._entries: dict[int, list[Entry]] = {}  # by trial

        space = {key: repr(distribution) for key, distribution in self._space.items()}
        path = self._folder / JOURNAL
        self._journal = Journal.read(self._folder) if path.exists() else Journal(command=command, space=space)
        if self._journal.space != space:
            raise UserError(f"{path} is a search of another space. Choose another out=.")
        self._journal.command = naming_out(command, self._folder)

    def run(self) -> bool:
        """True if the winner's fresh seeds all finished."""
        trials = self._journal.trials
        if self._options.launch.dry_run:
            if not trials:
                self._propose()
            entries = self._place(range(len(trials)))
            print(f"A search of {self._budget} trials. The {len(trials)} that are chosen so far:")
            return self._launch(entries)
        done = 0
        while done < max(self._budget, len(trials)):
            if done == len(trials):
                self._propose()
            numbers, done = range(done, len(trials)), len(trials)
            if entries := self._place(numbers):
                self._launch(entries)
            self._score()
            for number in numbers:
                trial = trials[number]
                result = trial.refused or ("no result" if trial.score is None else f"IQM {trial.score:.5g}")
                print(f"Trial {number + 1} of {self._budget}: {' '.join(trial.overrides)}  {result}", flush=True)
        return self._confirm_winner()

    def _propose(self) -> None:
        import optuna

        trials = self._journal.trials
        # Rebuilt each round, and seeded by the round, so that a resumed search proposes what an unbroken one would.
        sampler = optuna.samplers.TPESampler(seed=len(trials), constant_liar=True)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        worst = min((trial.score for trial in trials if trial.score is not None), default=0.0)
        for trial in trials:
            study.enqueue_trial(trial.values)
            study.tell(study.ask(self._space), worst if trial.score is None else trial.score)
        count = min(self._options.search.batch, self._budget - len(trials))
        trials += [Trial(values=study.ask(self._space).params) for _ in range(count)]

    def _place(self, numbers: range) -> list[Entry]:
        """The runs of these trials, each once."""
        for number in numbers:
            trial = self._journal.trials[number]
            try:
                configs = self._sweep.configs(trial.overrides)
            except UserError as error:
                if trial.folder:  # it was valid when it was tried, so the fault is this command's
                    raise
                trial.refused = str(error)
                continue
            entries = self._entries[number] = entries_for(self._inside("trials", config) for config in configs)
            folder, seeds = config_folder(entries[0].config).as_posix(), [config.seed[0] for config in configs]
            if (trial.folder or folder, self._journal.seeds or seeds) != (folder, seeds):
                raise UserError(f"{self._folder} is a search with other settings or seeds. Choose another out=.")
            trial.folder, trial.refused, self._journal.seeds = folder, None, seeds
        if not self._entries:
            raise UserError(str(self._journal.trials[0].refused))
        return list({entry.run: entry for number in numbers for entry in self._entries.get(number, [])}.values())

    def _score(self) -> None:
        for number, entries in self._entries.items():
            if broken := next((record for record in _records(entries) if not record.is_over), None):
                raise UserError(
                    f"Trial {number + 1} did not finish: {broken.error or broken.status}\n"
                    f"To go on: dqn-lab resume {shlex.quote(str(self._folder))}"
                )
        worst = self._worst_return()
        for number, entries in self._entries.items():
            self._journal.trials[number].score = _iqm(entries, worst)
        self._save()

    def _worst_return(self) -> float:
        records = (record for entries in self._entries.values() for record in _records(entries))
        return min((record.eval_return for record in records if record.eval_return is not None), default=0.0)

    def _confirm_winner(self) -> bool:
        journal = self._journal
        scores = {number: trial.score for number, trial in enumerate(journal.trials) if trial.score is not None}
        if not scores:
            raise UserError("Every trial diverged or was refused. Try another space.")
        number = max(scores, key=scores.__getitem__)
        journal.winner, journal.fresh_score = number, None
        journal.fresh_seeds = [max(journal.seeds) + 1 + each for each in range(self._options.search.final_seeds)]

        config = replace(self._entries[number][0].config, seed=tuple(journal.fresh_seeds), out=None)
        with writing_to(self._folder):
            replace_file(self._folder / "best.yaml", config_to_yaml(config).encode(), durable=True)
        entries = entries_for(self._inside("winner", config).each_seed())
        is_finished = self._launch(entries)
        if all(record.is_over for record in _records(entries)):
            journal.fresh_score = score = _iqm(entries, self._worst_return())
            self._save()
            print(f"Winner: trial {number + 1}, {shlex.join(journal.trials[number].overrides)}")
            result = "It diverged" if score is None else f"Its score is an IQM of {score:.5g},"
            print(f"{result} on {len(entries)} fresh seeds.")
            print(f"To use it: dqn-lab reproduce {shlex.quote(str(self._folder / 'best.yaml'))} seed=N")
        return is_finished

    def _launch(self, entries: list[Entry]) -> bool:
        return launch(
            entries,
            self._options.launch,
            command=self._journal.command,
            launcher=self._sweep.launcher,
            once_checked=self._save,
            part_of=self._folder,
        )

    def _inside(self, part: str, config: Config) -> Config:
        return replace(config, out=str(self._folder / part))

    def _save(self) -> None:
        self._journal.write(self._folder)


def _distribution(override: Override) -> "BaseDistribution":
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    sweep = override._value
    if not isinstance(sweep, IntervalSweep):
        return CategoricalDistribution(values(override))
    assert sweep.start is not None
    assert sweep.end is not None
    try:
        if isinstance(sweep.start, int) and isinstance(sweep.end, int):
            return IntDistribution(sweep.start, sweep.end, log="log" in sweep.tags)
        return FloatDistribution(sweep.start, sweep.end, log="log" in sweep.tags)
    except ValueError as error:
        raise UserError(f"{override.input_line}: {error}") from None


def _records(entries: list[Entry]) -> list[Record]:
    return [entry.run.record() for entry in entries]


def _iqm(entries: list[Entry], worst: float) -> float | None:
    """A seed that diverged takes the `worst` return, so that instability is not rewarded. `None` if they all did."""
    returns = [record.eval_return for record in _records(entries)]
    if all(each is None for each in returns):
        return None
    return float(trim_mean([worst if each is None else each for each in returns], 0.25))
