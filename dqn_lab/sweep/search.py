"""A search: Optuna proposes trials, each trains as a pack, and the winner is scored on fresh seeds."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.core.override_parser.types import IntervalSweep, Override
from pydantic import BaseModel, ValidationError
from scipy.stats import trim_mean

from dqn_lab.config.identity import config_folder
from dqn_lab.config.saved import config_to_yaml
from dqn_lab.config.schema import Config, Options
from dqn_lab.errors import UserError, describe
from dqn_lab.runs.files import replace_file
from dqn_lab.sweep.grid import Sweep, values
from dqn_lab.sweep.launch import launch
from dqn_lab.sweep.study import Entry, entries_for, new_study_path

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

JOURNAL = "search.json"


class Trial(BaseModel):
    values: dict[str, Any]
    folder: str | None = None  # under trials/
    refused: str | None = None  # why these values make no valid config
    score: float | None = None  # the IQM of its seeds' final returns

    @property
    def overrides(self) -> list[str]:
        return [f"{key}={value}" for key, value in self.values.items()]


class Journal(BaseModel):
    """`search.json`. The scores in it are for people: each round reads them afresh from the run folders."""

    command: list[str]
    space: dict[str, str]
    seeds: list[int] = []
    trials: list[Trial] = []
    winner: int | None = None
    fresh_seeds: list[int] = []
    fresh_score: float | None = None

    @classmethod
    def read(cls, path: Path) -> "Journal":
        try:
            return cls.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            raise UserError(f"Cannot read {path}. {describe(error)}") from None


class Search:
    def __init__(self, sweep: Sweep, options: Options, command: list[str]) -> None:
        try:
            import optuna
        except ImportError:
            raise UserError('search.trials needs an extra: pip install ".[search]"') from None
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        if not sweep.varied:
            raise UserError('search.trials has nothing to search. Add, say, "train.lr=tag(log,interval(1e-4,1e-2))".')
        self._sweep, self._options, self._command = sweep, options, command
        self._budget = options.search.trials or 0
        sweep.require_within_limit(self._budget)
        self._space = {override.get_key_element(): _distribution(override) for override in sweep.varied}
        self._folder = Path(str(sweep.launcher.composed.out or new_study_path())).expanduser()
        self._entries: dict[int, list[Entry]] = {}  # by trial
        self._worst_return = 0.0

        space = {key: repr(distribution) for key, distribution in self._space.items()}
        path = self._folder / JOURNAL
        self._journal = Journal.read(path) if path.exists() else Journal(command=command, space=space)
        if self._journal.space != space:
            raise UserError(f"{path} is a search of another space. Choose another out=.")
        self._journal.command = command

    def run(self) -> bool:
        """True if the winner's fresh seeds all finished."""
        trials, batch = self._journal.trials, self._options.search.batch
        if self._options.launch.dry_run:
            print(f"A search of {self._budget} trials. Its first {batch}:")
            self._propose(batch)
            return self._launch(self._place(range(len(trials))))
        done = 0
        while done < max(self._budget, len(trials)):
            if done == len(trials):
                self._propose(min(batch, self._budget - done))
            numbers, done = range(done, len(trials)), len(trials)
            self._train(numbers)
            self._score()
            for number in numbers:
                trial = trials[number]
                result = trial.refused or ("no result" if trial.score is None else f"IQM {trial.score:.5g}")
                print(f"Trial {number + 1} of {self._budget}: {' '.join(trial.overrides)}  {result}", flush=True)
        return self._confirm_winner()

    def _propose(self, count: int) -> None:
        import optuna

        trials = self._journal.trials
        # Rebuilt each round, and seeded by the round, so that a resumed search proposes what an unbroken one would.
        sampler = optuna.samplers.TPESampler(seed=len(trials), constant_liar=True)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        worst = min((trial.score for trial in trials if trial.score is not None), default=0.0)
        for trial in trials:
            study.enqueue_trial(trial.values)
            study.tell(study.ask(self._space), worst if trial.score is None else trial.score)
        trials += [Trial(values=study.ask(self._space).params) for _ in range(count)]

    def _place(self, numbers: range) -> list[Entry]:
        """The runs of these trials, each once."""
        for number in numbers:
            trial = self._journal.trials[number]
            try:
                configs = self._sweep.configs(trial.overrides)
            except UserError as error:
                trial.refused = str(error)
                continue
            entries = self._entries[number] = entries_for(self._inside("trials", config) for config in configs)
            folder, seeds = config_folder(entries[0].config).as_posix(), [config.seed[0] for config in configs]
            if (trial.folder or folder, self._journal.seeds or seeds) != (folder, seeds):
                raise UserError(f"{self._folder} is a search with other settings or seeds. Choose another out=.")
            trial.folder, self._journal.seeds = folder, seeds
        if not self._entries:
            raise UserError(str(self._journal.trials[0].refused))
        return list({entry.run: entry for number in numbers for entry in self._entries.get(number, [])}.values())

    def _train(self, numbers: range) -> None:
        if entries := self._place(numbers):
            self._launch(entries, once_enrolled=self._save)

    def _score(self) -> None:
        """A seed that diverged takes the worst score of the search, so that instability is not rewarded."""
        records = {number: [entry.run.record() for entry in entries] for number, entries in self._entries.items()}
        returns = [record.eval_return for each in records.values() for record in each if record.eval_return is not None]
        for number, each in records.items():
            if broken := next((record for record in each if not record.is_over), None):
                raise UserError(
                    f"Trial {number + 1} did not finish: {broken.error or broken.status}\n"
                    f"To go on: dqn-lab resume {shlex.quote(str(self._folder))}"
                )
            if any(record.eval_return is not None for record in each):
                scores = [min(returns) if record.eval_return is None else record.eval_return for record in each]
                self._journal.trials[number].score = _iqm(scores)
        self._worst_return = min(returns, default=0.0)
        self._save()

    def _confirm_winner(self) -> bool:
        journal = self._journal
        scores = {number: trial.score for number, trial in enumerate(journal.trials) if trial.score is not None}
        if not scores:
            raise UserError("Every trial diverged or was refused. Try another space.")
        number = max(scores, key=scores.__getitem__)
        if journal.winner != number or len(journal.fresh_seeds) != self._options.search.final_seeds:
            first = max(journal.seeds) + 1
            journal.fresh_seeds = list(range(first, first + self._options.search.final_seeds))
        journal.winner, winner = number, journal.trials[number]

        config = replace(self._entries[number][0].config, seed=tuple(journal.fresh_seeds), out=None)
        replace_file(self._folder / "best.yaml", config_to_yaml(config).encode(), durable=True)
        entries = entries_for(self._inside("winner", config).each_seed())
        is_finished = self._launch(entries)
        records = [entry.run.record() for entry in entries]
        if all(record.is_over for record in records):
            journal.fresh_score = _iqm(
                [self._worst_return if r.eval_return is None else r.eval_return for r in records]
            )
            self._save()
            print(f"Winner: trial {number + 1}, {shlex.join(winner.overrides)}")
            print(f"Its score is an IQM of {journal.fresh_score:.5g}, on {len(records)} fresh seeds.")
            print(f"To use it: dqn-lab reproduce {shlex.quote(str(self._folder / 'best.yaml'))} seed=N")
        return is_finished

    def _launch(self, entries: list[Entry], **hooks: Any) -> bool:
        return launch(entries, self._options.launch, command=self._command, launcher=self._sweep.launcher, **hooks)

    def _inside(self, part: str, config: Config) -> Config:
        return replace(config, out=str(self._folder / part))

    def _save(self) -> None:
        replace_file(self._folder / JOURNAL, self._journal.model_dump_json(indent=2).encode(), durable=True)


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


def _iqm(scores: list[float]) -> float:
    return float(trim_mean(scores, 0.25))
