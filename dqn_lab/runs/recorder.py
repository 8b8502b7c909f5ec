"""Writing a run's folder as it trains."""

import hashlib
import json
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from safetensors.numpy import save

from dqn_lab.errors import describe
from dqn_lab.runs.checkpoints import remove_checkpoints, write_checkpoint
from dqn_lab.runs.files import flush_to_disk, replace_file
from dqn_lab.runs.folder import Run, timestamp
from dqn_lab.runs.record import Sitting, Status


class Stopwatch:
    """The seconds that a pack has spent in this sitting, in all and on each kind of work."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._spent = {"train": 0.0, "eval": 0.0, "checkpoint": 0.0}

    @contextmanager
    def timing(self, kind: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._spent[kind] += time.perf_counter() - started

    def read(self) -> dict[str, float]:
        return {"total": time.perf_counter() - self._started, **self._spent}


class Recorder:
    def __init__(self, run: Run, stopwatch: Stopwatch) -> None:
        self.run, self.record = run, run.record()
        self.logged_step = 0
        self._stopwatch = stopwatch
        self._earlier_seconds: dict[str, float] = {}  # of the sittings before
        self._logged_lines, self._logged_seconds = 0, 0.0
        self._latest_eval_return: float | None = None

    def start(self, sitting: Sitting, state: dict[str, Any] | None) -> None:
        """Begin at a checkpoint's `state`, or at the start. What was logged beyond it will be logged again."""
        record = self.record
        record.train_return = record.error = record.ended = None
        if state:
            self._earlier_seconds, record.train_return = state["seconds"], state["train_return"]
            self.logged_step, self._logged_lines, self._logged_seconds = state["logged"]
            self._latest_eval_return = state["eval_return"]
        kept = self.run.metric_lines()[: self._logged_lines]
        replace_file(self.run.metrics_path, b"".join(line + b"\n" for line in kept), durable=bool(kept))
        record.status, record.step = "running", sitting.from_step
        record.pack, record.provenance = sitting.pack, sitting.provenance
        record.sittings = [*(earlier for earlier in record.sittings if earlier.from_step < record.step), sitting]
        self.note(f"{'resumed' if state else 'started'}, in a pack of {len(sitting.pack)}")
        self.write()

    def log(self, metrics: dict[str, float]) -> None:
        """Add a line for the current step. A rerun repeats all of it but the keys under time/."""
        step, seconds = self.record.step, self._seconds()
        speed = (step - self.logged_step) / (seconds["train"] - self._logged_seconds)
        times = {"time/elapsed": round(seconds["total"], 3), "time/steps_per_second": round(speed, 1)}
        with self.run.metrics_path.open("ab") as file:
            file.write(json.dumps({"step": step, **metrics, **times}, allow_nan=False).encode() + b"\n")
        self.logged_step, self._logged_lines, self._logged_seconds = step, self._logged_lines + 1, seconds["train"]

        self.record.train_return = metrics.get("train/return", self.record.train_return)
        if "eval/return" in metrics:
            self._latest_eval_return = metrics["eval/return"]
            cut = f", with {count} episode(s) cut at eval.max_steps" if (count := metrics["eval/cut_episodes"]) else ""
            self.note(f"eval/return {metrics['eval/return']:.6g}{cut}")

    def checkpoint(self, pack_state: dict[str, Any], *, previous: int | None) -> None:
        """The `previous` checkpoint stays, for the pack's sake and in case this one is ever damaged."""
        remove_checkpoints(self.run, but=previous)
        flush_to_disk(self.run.metrics_path)
        own = {
            "seconds": self._seconds(),
            "logged": [self.logged_step, self._logged_lines, self._logged_seconds],
            "train_return": self.record.train_return,
            "eval_return": self._latest_eval_return,
        }
        write_checkpoint(self.run, self.record.step, {"pack": pack_state, "recorder": own})

    def finish(self, policy_arrays: dict[str, np.ndarray], *, keep_checkpoint: bool) -> None:
        content = save(policy_arrays)
        replace_file(self.run.policy_path, content, durable=True)
        self.record.weights_sha256 = hashlib.sha256(content).hexdigest()
        self.record.eval_return = self._latest_eval_return
        self._end("finished")
        remove_checkpoints(self.run, but=self.record.step if keep_checkpoint else None)

    def interrupt(self) -> None:
        self._end("interrupted")

    def fail(self, error: BaseException, *, diverged: bool = False) -> None:
        self.record.error, self.record.diverged = describe(error), diverged
        try:
            self.note("".join(traceback.format_exception(error)).rstrip())
            self._end("failed")
        except OSError:  # a full disk cannot be told that it is full
            print(f"{self.run.path} stopped at step {self.record.step}: {describe(error)}", file=sys.stderr)
        if diverged:
            remove_checkpoints(self.run)

    def note(self, text: str) -> None:
        self.run.note(f"step {self.record.step}: {text}")

    def write(self, *, durable: bool = False) -> None:
        self.record.timings = {kind: round(seconds, 3) for kind, seconds in self._seconds().items()}
        self.run.write_record(self.record, durable=durable)

    def _end(self, status: Status) -> None:
        flush_to_disk(self.run.metrics_path)
        self.record.status, self.record.ended = status, timestamp()
        self.write(durable=True)
        self.note(status)

    def _seconds(self) -> dict[str, float]:
        return {kind: self._earlier_seconds.get(kind, 0) + spent for kind, spent in self._stopwatch.read().items()}


def fail_from_outside(run: Run, error: BaseException) -> None:
    """Record why a run's process never reported back, unless the run is over or another has taken it up."""
    if not run.is_locked() and (record := run.record()).status in ("pending", "running"):
        record.status, record.error, record.ended = "failed", describe(error), timestamp()
        run.note("".join(traceback.format_exception(error)).rstrip())
        run.write_record(record)
