"""Taking a pack of runs from start to finish: logging, evaluating, and dropping the seeds that fail."""

import math
from dataclasses import replace

import numpy as np

from dqn_lab.agent.policy import Policy
from dqn_lab.envs.making import Task
from dqn_lab.envs.stepping import Environments
from dqn_lab.runs.folder import Run
from dqn_lab.runs.provenance import provenance
from dqn_lab.runs.recorder import Recorder, Stopwatch
from dqn_lab.training.evaluation import evaluate
from dqn_lab.training.machine import repeatable_arithmetic
from dqn_lab.training.pack import Pack


class DivergedError(ArithmeticError):
    """A seed's loss, values or weights are no longer finite."""


def train_pack(runs: list[Run]) -> None:
    """Train runs that differ by seed alone. Each one's outcome is in its folder."""
    configs = [run.config() for run in runs]
    config = replace(configs[0], seed=tuple(config.seed[0] for config in configs))
    stopwatch = Stopwatch()
    recorders = [Recorder(run, stopwatch) for run in runs]
    try:
        with repeatable_arithmetic(config):
            made_by = provenance(config)
            for recorder in recorders:
                recorder.start(made_by, pack=config.seed)
            task = Task(**recorders[0].record.task)
            pack = Pack(config, Environments.start(config.env, task, config.seed))
            _Trainer(pack, recorders.copy(), stopwatch).train()
    except BaseException as error:
        for recorder in recorders:
            if recorder.record.status == "running":
                recorder.interrupt() if isinstance(error, KeyboardInterrupt) else recorder.fail(error)
        raise


class _Trainer:
    def __init__(self, pack: Pack, recorders: list[Recorder], stopwatch: Stopwatch) -> None:
        self._pack, self._recorders, self._stopwatch = pack, recorders, stopwatch
        self._config = pack.config

    def train(self) -> None:
        try:
            self._drop(self._pack.environments.failures)
            while self._recorders and not self._is_done():
                self._run_to_next_report()
                self._drop(self._pack.environments.failures)
                if self._recorders and self._is_report_due():
                    self._drop(self._report())
            for row, recorder in enumerate(self._recorders):
                recorder.finish(self._pack.agent.policy_arrays(row))
        finally:
            self._pack.environments.close()

    def _run_to_next_report(self) -> None:
        pack, config = self._pack, self._config
        periods = (config.log.every, config.eval.every, config.train.steps)
        until = min((pack.clock.step // period + 1) * period for period in periods if period)
        with self._stopwatch.timing("train"):
            while pack.clock.step < until and not pack.environments.failures:
                pack.step()
        for recorder in self._recorders:
            recorder.advance(pack.clock.step, pack.clock.updates)

    def _report(self) -> dict[int, Exception]:
        """Write each seed's line of metrics, and return the rows that turn out to have failed."""
        failures = {}
        is_evaluation_due = self._is_done() or self._has_just_passed(self._config.eval.every)
        for row, metrics in enumerate(self._pack.take_metrics()):
            try:
                _require_finite(metrics)
                if is_evaluation_due:
                    with self._stopwatch.timing("eval"):
                        metrics |= _require_finite(self._evaluate(row))
            except Exception as error:
                failures[row] = error
            else:
                self._recorders[row].log(metrics)
        return failures

    def _evaluate(self, row: int) -> dict[str, float]:
        pack = self._pack
        arrays = pack.agent.policy_arrays(row)
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise DivergedError("the weights are not finite. Try a lower train.lr.")
        policy = Policy(self._config, pack.environments.task, arrays)
        return evaluate(policy, self._config, seed=pack.config.seed[row], step=pack.clock.step).metrics()

    def _drop(self, failures: dict[int, Exception]) -> None:
        if not failures:
            return
        for row, error in failures.items():
            self._recorders[row].fail(error, diverged=isinstance(error, DivergedError))
        rows = [row for row in range(len(self._recorders)) if row not in failures]
        self._recorders = [self._recorders[row] for row in rows]
        if rows:
            self._pack = self._pack.keep(rows)

    def _is_done(self) -> bool:
        return self._pack.clock.step >= self._config.train.steps

    def _is_report_due(self) -> bool:
        periods = (self._config.log.every, self._config.eval.every)
        return self._is_done() or any(map(self._has_just_passed, periods))

    def _has_just_passed(self, period: int) -> bool:
        return period > 0 and self._pack.clock.step % period < self._config.env.num_envs


def _require_finite(metrics: dict[str, float]) -> dict[str, float]:
    for name, value in metrics.items():
        if not math.isfinite(value):
            raise DivergedError(f"{name} is {value}. Try a lower train.lr.")
    return metrics
