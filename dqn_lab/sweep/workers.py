"""Training packs in worker processes. One that dies takes only its own pack with it."""

import multiprocessing
import signal
import threading
from collections import deque
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypedDict

from dqn_lab.runs.folder import Run
from dqn_lab.runs.recorder import fail_from_outside
from dqn_lab.stopping import WARNINGS, sheltering_children

_SPAWN = multiprocessing.get_context("spawn")


class Order(TypedDict):
    """One pack to train, as JSON can hold it."""

    runs: list[str]
    expected_code: dict[str, Any] | None


class WorkerDiedError(RuntimeError):
    pass


def train_in_workers(orders: list[Order], workers: int, stop: threading.Event) -> None:
    # Workers checkpoint and leave when this pipe closes: on request, or because this process was killed.
    watched, lifeline = _SPAWN.Pipe(duplex=False)
    waiting = deque(orders)
    team = [_Worker(number, watched) for number in range(min(workers, len(orders)))]
    try:
        while True:
            if stop.is_set():
                waiting.clear()
                lifeline.close()
            for worker in team:
                if worker.order is None and waiting:
                    worker.give(waiting.popleft())
            if not (busy := {worker.connection: worker for worker in team if worker.order}):
                break
            for connection in wait(list(busy), timeout=0.1):
                busy[connection].collect(is_stopping=stop.is_set())  # type: ignore[index]
    finally:
        for worker in team:
            worker.dismiss()
        lifeline.close()


class _Worker:
    """A place in the team. Its process lives from pack to pack, and is replaced if it dies."""

    def __init__(self, number: int, watched: Connection) -> None:
        self.order: Order | None = None
        self._number, self._watched = number, watched
        self._start()

    def give(self, order: Order) -> None:
        if not self._process.is_alive():
            self._start()
        self.order = order
        with suppress(OSError):  # `collect` will find it dead
            self.connection.send(order)

    def collect(self, *, is_stopping: bool) -> None:
        assert self.order
        try:
            if self.connection.recv() == "leaving":
                self._process.join()
        except (EOFError, OSError):
            self._process.join()
            code = self._process.exitcode or 0
            how = f"was killed by signal {-code}, perhaps for memory" if code < 0 else f"exited with status {code}"
            for path in [] if is_stopping else self.order["runs"]:
                with suppress(OSError):  # a full disk must not end the other packs too
                    fail_from_outside(Run(Path(path)), WorkerDiedError(f"its worker process {how}"))
        self.order = None

    def dismiss(self) -> None:
        """An idle worker has nothing to lose, and a busy one is dismissed only by a second signal."""
        self._process.kill()
        self._process.join()

    def _start(self) -> None:
        self.connection, theirs = _SPAWN.Pipe()
        self._process = _SPAWN.Process(target=_work, args=(self._number, theirs, self._watched))
        with sheltering_children():
            self._process.start()
        theirs.close()


def _work(number: int, connection: Connection, watched: Connection) -> None:
    stop = threading.Event()
    for ignored in (signal.SIGINT, *WARNINGS):  # the parent gets these too, and passes the word
        signal.signal(ignored, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())

    def watch() -> None:
        wait([watched])
        stop.set()

    threading.Thread(target=watch, daemon=True).start()

    import torch

    from dqn_lab.training.sitting import train_runs

    if (gpus := torch.cuda.device_count()) > 1:
        torch.cuda.set_device(number % gpus)  # what device=cuda means in this worker
    with suppress(EOFError, ConnectionError):
        while True:
            order = connection.recv()
            train_runs([Run(Path(path)) for path in order["runs"]], stop, expected_code=order["expected_code"])
            is_leaving = stop.is_set()
            connection.send("leaving" if is_leaving else "ready")
            if is_leaving:
                return
