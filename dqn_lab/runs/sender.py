"""The process behind `Mirror`. It follows a list of run folders until its input ends, then reports."""

import json
import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import wandb
from filelock import Timeout

from dqn_lab.errors import describe
from dqn_lab.pacing import polls
from dqn_lab.runs.folder import Run
from dqn_lab.runs.mirror import kill_with_children, patience
from dqn_lab.runs.wandb_run import Mode, WandbRun, is_logged_in

_POLL_SECONDS = 1.0


class Sender:
    def __init__(self, runs: list[Run]) -> None:
        self._waiting = dict.fromkeys(runs)
        self._locks = {run: run.wandb_lock() for run in runs}
        self._open: dict[Run, WandbRun] = {}
        self._finishing: list[Future[None]] = []
        self._finishers = ThreadPoolExecutor(16)  # finishing a run mostly waits for the server
        self._can_go_online = True
        self.report: dict[str, list[str]] = {"urls": [], "offline": [], "errors": []}

    def poll(self, *, is_last: bool) -> None:
        for run in [*self._open, *self._waiting]:
            try:
                self._follow(run, is_last)
            except Exception as error:
                self._open.pop(run, None)
                self._waiting.pop(run, None)
                self._locks[run].release()
                self.report["errors"].append(describe(error))
        if is_last:
            errors = (future.exception() for future in self._finishing)
            self.report["errors"] += [describe(error) for error in errors if error]

    def _follow(self, run: Run, is_last: bool) -> None:
        status = run.record().status
        if run in self._waiting and status != "pending":
            try:
                self._locks[run].acquire()
            except Timeout:  # the sender of another command, perhaps of one that was killed, is still at work
                if is_last:
                    self.report["errors"].append(f"another process was sending {run.path}")
                return
            del self._waiting[run]
            self._start(run)
        if run in self._open:
            self._open[run].send_new_lines()
            if is_last or status in ("finished", "failed"):  # an interrupted job may be requeued
                self._finishing.append(self._finishers.submit(self._open.pop(run).finish))
                self._finishing[-1].add_done_callback(lambda _: self._locks[run].release())

    def _start(self, run: Run) -> None:
        mode = self._mode(run)
        if mode == "online":
            try:
                self._open[run] = WandbRun(run, "online")
            except Exception as error:
                self.report["errors"].append(describe(error))
                self._can_go_online, mode = False, "offline"
            else:
                if (url := self._open[run].project_url) and url not in self.report["urls"]:
                    self.report["urls"].append(url)
        if mode == "offline":
            self._open[run] = WandbRun(run, "offline")
            self.report["offline"].append(str(run.path))
        if mode is None:
            self._locks[run].release()

    def _mode(self, run: Run) -> Mode | None:
        asked = run.config().wandb.mode
        if asked == "auto" and wandb.setup().settings.mode == "disabled":  # by WANDB_MODE or `wandb disabled`
            return None
        return "online" if asked != "offline" and self._can_go_online and is_logged_in() else "offline"


def main() -> None:
    runs = [Run(Path(path)) for path in json.loads(sys.stdin.buffer.readline())]
    training_is_over = threading.Event()

    def wait_for_the_end() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        training_is_over.set()
        # If training was killed, nobody else will end this process.
        threading.Event().wait(2 * patience(len(runs)))
        kill_with_children(os.getpid())

    threading.Thread(target=wait_for_the_end, daemon=True).start()
    sender = Sender(runs)
    for _ in polls(training_is_over, every=_POLL_SECONDS):
        sender.poll(is_last=False)
    sender.poll(is_last=True)
    json.dump(sender.report, sys.stdout)


if __name__ == "__main__":
    main()
