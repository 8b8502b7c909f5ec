"""What a Hydra launcher runs, here or on a cluster's node: some packs, on the cores that it was given."""

import json
import multiprocessing
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import CalledProcessError

from omegaconf import DictConfig

from dqn_lab.stopping import deferred_signals
from dqn_lab.sweep.workers import Order, train_in_workers


@dataclass(frozen=True)
class Jobs:
    """The task function. A job's packs are in a file, so that it stays small however large the sweep."""

    folder: Path
    workers: int
    is_on_slurm: bool

    def write(self, number: int, orders: list[Order]) -> None:
        self._path(number).write_text(json.dumps(orders), encoding="utf-8")

    def __call__(self, composed: DictConfig) -> None:
        multiprocessing.set_start_method("spawn", force=True)  # workers inherit it, and would not know joblib's
        # Submitit answers a warning with `scontrol requeue`, which Slurm may kill along with the job that it requeues.
        with suppress(CalledProcessError), deferred_signals() as stop:
            train_in_workers(json.loads(self._path(composed.job).read_bytes()), self.workers, stop)
        if stop.is_set() and self.is_on_slurm:
            # After a SIGTERM, returning would report the job as done, and Slurm would not requeue it.
            threading.Event().wait()

    def _path(self, number: int) -> Path:
        return self.folder / f"job-{number}.json"
