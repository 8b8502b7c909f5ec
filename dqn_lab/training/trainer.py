"""Taking a pack to its last step: logging, evaluating, checkpointing, and dropping the seeds that fail."""

import math
import time
from threading import Event

import numpy as np

from dqn_lab.agent.policy import Policy
from dqn_lab.pacing import Pacer
from dqn_lab.runs.recorder import Recorder, Stopwatch
from dqn_lab.training.evaluation import Episodes, evaluate
from dqn_lab.training.heap import release_holes
from dqn_lab.training.pack import Pack


class DivergedError(ArithmeticError):
    """A seed's loss, values or weights are no longer finite."""


class _StopRequestedError(Exception):
    pass


class _StoppablePolicy(Policy):
    """Evaluation asks its policy at every step, so this is where a long one can be cut short."""

    stop: Event

    def values(self, observations: np.ndarray) -> np.ndarray:
        if self.stop.is_set():
            raise _StopRequestedError
        return super().values(observations)


class Trainer:
    """`recorders` has one for each row of the pack. Once `stop` is set, it checkpoints and returns."""

    def __init__(self, pack: Pack, recorders: list[Recorder], stopwatch: Stopwatch, stop: Event) -> None:
        self.pack, self._recorders, self._stopwatch, self._stop = pack, recorders, stopwatch, stop
        self._config = pack.config
        self._checkpoints = Pacer(self._config.checkpoint.every_seconds, share=0.02)
        self._records = Pacer(0.5, share=0.005)
        self._trims = Pacer(0.5, share=0.02)
        self._checkpointed_step = pack.clock.step

    def train(self) -> None:
        self._drop(self.pack.environments.failures)
        while self._recorders and not self._stop.is_set():
            if self._is_report_due():
                self._drop(self._report())
            elif self.pack.clock.step >= self._config.train.steps:
                self._finish()
                return
            else:
                self._run_to_next_chore()
                self._drop(self.pack.environments.failures)
                self._do_chores()
        self._checkpoint()
        for recorder in self._recorders:
            recorder.interrupt()

    def _run_to_next_chore(self) -> None:
        pack, clock, config = self.pack, self.pack.clock, self._config
        reports = [(clock.step // period + 1) * period for period in (config.log.every, config.eval.every) if period]
        until = min(step for step in (*reports, *config.train.budgets) if step > clock.step)
        deadline = min(self._checkpoints.due_at, self._records.due_at, self._trims.due_at)
        with self._stopwatch.timing("train"):
            pack.step()
            while clock.step < until and not (
                pack.environments.failures or self._stop.is_set() or time.monotonic() > deadline
            ):
                pack.step()
        for recorder in self._recorders:
            recorder.record.step, recorder.record.updates = clock.step, clock.updates

    def _do_chores(self) -> None:
        if self._checkpoints.is_due():
            with self._checkpoints.doing():
                self._checkpoint()
        if self._records.is_due():
            with self._records.doing():
                for recorder in self._recorders:
                    recorder.write()
        if self._trims.is_due():
            with self._trims.doing():
                release_holes()

    def _checkpoint(self) -> None:
        if self.pack.clock.step != self._checkpointed_step:
            self._write_checkpoints()

    def _write_checkpoints(self) -> None:
        with self._stopwatch.timing("checkpoint"):
            for row, recorder in enumerate(self._recorders):
                recorder.checkpoint(self.pack.state(row), previous=self._checkpointed_step)
        self._checkpointed_step = self.pack.clock.step

    def _finish(self) -> None:
        keep = self._config.checkpoint.keep
        if keep:
            self._write_checkpoints()
        for row, recorder in enumerate(self._recorders):
            recorder.finish(self.pack.agent.policy_arrays(row), keep_checkpoint=keep)

    def _report(self) -> dict[int, Exception]:
        """Write each seed's line of metrics, and return the rows that turn out to have failed."""
        failures: dict[int, Exception] = {}
        scores: dict[int, dict[str, float]] = {}
        # Evaluation goes first: it can take long, and if it is stopped, nothing has changed yet.
        for row in range(len(self._recorders)) if self._is_evaluation_due() else ():
            try:
                with self._stopwatch.timing("eval"):
                    scores[row] = self._evaluate(row).metrics()
            except _StopRequestedError:
                return {}
            except Exception as error:
                failures[row] = error
        for row, training in enumerate(self.pack.take_metrics()):
            metrics = training | scores.get(row, {})
            if name := next((name for name, value in metrics.items() if not math.isfinite(value)), None):
                failures[row] = DivergedError(f"{name} is {metrics[name]}. Try a lower train.lr.")
            if row not in failures:
                self._recorders[row].log(metrics)
        return failures

    def _evaluate(self, row: int) -> Episodes:
        pack, seed = self.pack, self.pack.config.seed[row]
        arrays = pack.agent.policy_arrays(row)
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise DivergedError("the weights are not finite. Try a lower train.lr.")
        policy = _StoppablePolicy(self._config, pack.environments.task, arrays)
        policy.stop = self._stop
        episodes = evaluate(policy, self._config, seed=seed, step=pack.clock.step)
        if pack.clock.step >= self._config.train.steps:
            self._recorders[row].record.start_distribution = episodes.start_distribution()
        return episodes

    def _drop(self, failures: dict[int, Exception]) -> None:
        if not failures:
            return
        for row, error in failures.items():
            self._recorders[row].fail(error, diverged=isinstance(error, DivergedError))
        rows = [row for row in range(len(self._recorders)) if row not in failures]
        self._recorders = [self._recorders[row] for row in rows]
        if rows:
            self.pack = self.pack.keep(rows)
        for recorder in self._recorders:
            recorder.note(f"goes on in a pack of {len(rows)}")

    def _is_report_due(self) -> bool:
        is_logged = self._recorders[0].logged_step == self.pack.clock.step
        return not is_logged and (self._is_evaluation_due() or self._has_just_passed(self._config.log.every))

    def _is_evaluation_due(self) -> bool:
        return self.pack.clock.step >= self.pack.clock.budget or self._has_just_passed(self._config.eval.every)

    def _has_just_passed(self, period: int) -> bool:
        return period > 0 and self.pack.clock.step % period < self._config.env.num_envs
