"""Writing a run's folder as it trains."""

import hashlib
import json
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from safetensors.numpy import save

from dqn_lab.errors import describe
from dqn_lab.runs.files import replace_file
from dqn_lab.runs.folder import Run, timestamp
from dqn_lab.runs.record import Sitting, Status

_RECORD_EVERY_SECONDS = 0.5


class Stopwatch:
    """The seconds that a pack has spent, in all and on each kind of work."""

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._spent = {"train": 0.0, "eval": 0.0}

    @contextmanager
    def timing(self, kind: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._spent[kind] += time.perf_counter() - started

    def read(self) -> dict[str, float]:
        return {"total": time.perf_counter() - self._started, **self._spent}


class Recorder:
    def __init__(self, run: Run, stopwatch: Stopwatch) -> None:
        self.record = run.record()
        self._run, self._stopwatch = run, stopwatch
        self._written_at = 0.0
        self._logged_step, self._logged_seconds = self.record.step, 0.0
        self._latest_eval_return: float | None = None

    def start(self, provenance: dict[str, Any], *, pack: tuple[int, ...]) -> None:
        self.record.status, self.record.provenance, self.record.pack = "running", provenance, pack
        self.record.sittings.append(Sitting(started=timestamp(), from_step=0, pack=pack, provenance=provenance))
        self._note(f"started, in a pack of {len(pack)}")
        self._write()

    def advance(self, step: int, updates: int) -> None:
        self.record.step, self.record.updates = step, updates
        if time.perf_counter() - self._written_at > _RECORD_EVERY_SECONDS:
            self._write()

    def log(self, metrics: dict[str, float]) -> None:
        """Add a line for the current step. A rerun repeats all of it but the keys under time/."""
        step, seconds = self.record.step, self._stopwatch.read()
        speed = (step - self._logged_step) / (seconds["train"] - self._logged_seconds)
        self._logged_step, self._logged_seconds = step, seconds["train"]
        times = {"time/elapsed": round(seconds["total"], 3), "time/steps_per_second": round(speed, 1)}
        with self._run.metrics_path.open("ab") as file:
            file.write(json.dumps({"step": step, **metrics, **times}, allow_nan=False).encode() + b"\n")

        self.record.train_return = metrics.get("train/return", self.record.train_return)
        if "eval/return" in metrics:
            self._latest_eval_return = metrics["eval/return"]
            cut = f", with {count} episode(s) cut at eval.max_steps" if (count := metrics["eval/cut_episodes"]) else ""
            self._note(f"eval/return {metrics['eval/return']:.6g}{cut}")

    def finish(self, policy_arrays: dict[str, np.ndarray]) -> None:
        content = save(policy_arrays)
        replace_file(self._run.policy_path, content)
        self.record.weights_sha256 = hashlib.sha256(content).hexdigest()
        self.record.eval_return = self._latest_eval_return
        self._end("finished")

    def interrupt(self) -> None:
        self._end("interrupted")

    def fail(self, error: BaseException, *, diverged: bool = False) -> None:
        self.record.error, self.record.diverged = describe(error), diverged
        self._note("".join(traceback.format_exception(error)).rstrip())
        self._end("failed")

    def _end(self, status: Status) -> None:
        self.record.status, self.record.ended = status, timestamp()
        self._write()
        self._note(status)

    def _write(self) -> None:
        self.record.timings = {kind: round(seconds, 3) for kind, seconds in self._stopwatch.read().items()}
        self._run.write_record(self.record)
        self._written_at = time.perf_counter()

    def _note(self, text: str) -> None:
        with self._run.log_path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{timestamp()} step {self.record.step}: {text}\n")
