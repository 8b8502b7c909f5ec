"""One process's turn at some runs: lock them, find where they stand, and train on from there."""

from collections import defaultdict
from contextlib import ExitStack, suppress
from dataclasses import replace
from threading import Event
from typing import Any

from filelock import Timeout

from dqn_lab.config.schema import Config
from dqn_lab.envs.batched import start_environments
from dqn_lab.envs.making import inspect_task
from dqn_lab.errors import UserError
from dqn_lab.runs.checkpoints import DamagedCheckpointError, checkpoint_steps, read_checkpoint
from dqn_lab.runs.folder import Run, timestamp
from dqn_lab.runs.record import Sitting
from dqn_lab.runs.recorder import Recorder, Stopwatch
from dqn_lab.runs.source import code_identity, differences, own_modules
from dqn_lab.training import machine
from dqn_lab.training.pack import Pack
from dqn_lab.training.trainer import Trainer


def train_runs(runs: list[Run], stop: Event, *, expected_code: dict[str, Any] | None = None) -> None:
    """Train runs that differ by seed alone. Each one's outcome, a failure too, is left in its folder."""
    with ExitStack() as locks:
        ours = []
        for run in runs:
            with suppress(Timeout):  # another process has taken it up
                locks.enter_context(run.lock(patience=1.0))
                if not run.record().is_over:
                    ours.append(run)
        for step, together in _by_checkpoint(ours).items():
            if not stop.is_set():
                _train_pack(together, step, stop, expected_code)


def _by_checkpoint(runs: list[Run]) -> dict[int, list[Run]]:
    """The runs by the step to go on from: the latest that they all have, or else each one's own latest."""
    steps = {run: {step for step in checkpoint_steps(run) if _is_usable(run, step)} for run in runs}
    if runs and (shared := set.intersection(*steps.values())):
        return {max(shared): runs}
    groups = defaultdict(list)
    for run in runs:
        groups[max(steps[run], default=0)].append(run)
    return groups


def _is_usable(run: Run, step: int) -> bool:
    try:
        _, lines, _ = read_checkpoint(run, step)["recorder"]["logged"]
        if len(run.metric_lines()) < lines:
            raise DamagedCheckpointError(f"metrics.jsonl has lost lines from before step {step}")
    except DamagedCheckpointError as error:
        run.warn(f"{error}, so training goes on from an earlier step")
        return False
    return True


def _train_pack(runs: list[Run], step: int, stop: Event, expected_code: dict[str, Any] | None) -> None:
    stopwatch = Stopwatch()
    recorders = [Recorder(run, stopwatch) for run in runs]
    try:
        config = replace(runs[0].config(), seed=tuple(recorder.record.seed for recorder in recorders))
        task = inspect_task(config.env)
        config = machine.with_resolved_device(config, task)
        provenance = _provenance(config, expected_code)
        with machine.repeatable_arithmetic(config):
            pack = Pack(config, start_environments(config.env, task, config.seed))
            for row, recorder in enumerate(recorders):
                _take_up(pack, row, recorder, step, provenance)
            trainer = Trainer(pack, recorders, stopwatch, stop)
            try:
                trainer.train()
            finally:
                trainer.pack.environments.close()
    except Exception as error:
        for recorder in recorders:
            if recorder.record.status not in ("finished", "failed"):
                recorder.fail(error)


def _provenance(config: Config, expected_code: dict[str, Any] | None) -> dict[str, Any]:
    code = code_identity(own_modules(config))
    if expected_code and (changes := differences(expected_code, code, study=None)):
        raise UserError(f"The code changed while this run waited to start: {', '.join(changes)}.")
    return code | {"hardware": machine.hardware(config)}


def _take_up(pack: Pack, row: int, recorder: Recorder, step: int, provenance: dict[str, Any]) -> None:
    run, config = recorder.run, pack.config
    state = read_checkpoint(run, step) if step else {}
    if state and row not in pack.environments.failures:
        pack.restore(row, state["pack"])
    restarted = len(pack.environments.restarted.get(row, ()))
    if restarted:
        run.warn(f"{restarted} environment(s) could not be restored, and go on from a fresh episode")
    run.write_config(replace(run.config(), device=config.device), durable=True)
    sitting = Sitting(
        started=timestamp(), from_step=step, pack=config.seed, provenance=provenance, restarted_episodes=restarted
    )
    recorder.record.updates = pack.clock.updates
    recorder.start(sitting, state.get("recorder"))
