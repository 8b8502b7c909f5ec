"""Keeping W&B at arm's length: another process follows the run folders and sends what they gain.

Training never calls W&B, so nothing that W&B does can stall or end it.
"""

import json
import shlex
import subprocess
import sys
import tempfile
from contextlib import suppress
from os.path import commonpath
from typing import Self

import psutil

from dqn_lab.runs.folder import Run
from dqn_lab.stopping import Hurried

_PATIENCE_SECONDS = 10.0
_PATIENCE_SECONDS_A_RUN = 0.2
_PATIENCE_SECONDS_WHEN_STOPPED = 3.0


class Mirror:
    """Mirrors the runs for as long as it is open. Afterwards `notes` says what the user should know."""

    def __init__(self, runs: list[Run]) -> None:
        self.notes: list[str] = []
        self._runs = runs

    def __enter__(self) -> Self:
        if self._runs:
            self._report = tempfile.TemporaryFile()
            self._sender = subprocess.Popen(
                [sys.executable, "-P", "-m", "dqn_lab.runs.sender"],
                stdin=subprocess.PIPE,
                stdout=self._report,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for training, after which this still has work to do
            )
            assert self._sender.stdin
            with suppress(OSError):
                self._sender.stdin.write(json.dumps([str(run.path.absolute()) for run in self._runs]).encode() + b"\n")
                self._sender.stdin.flush()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if not self._runs:
            return
        seconds = patience(len(self._runs))
        if isinstance(error, KeyboardInterrupt):
            seconds = 0.0 if isinstance(error, Hurried) else _PATIENCE_SECONDS_WHEN_STOPPED
        try:
            with suppress(subprocess.TimeoutExpired):
                self._sender.communicate(timeout=seconds)  # the end of its input tells it to finish
        finally:
            if self._sender.poll() is None:
                kill_with_children(self._sender.pid)
                self._sender.wait()
            with self._report as report:
                report.seek(0)
                self.notes = self._explain(json.loads(report.read()) if self._sender.returncode == 0 else None)

    def _explain(self, report: dict[str, list[str]] | None) -> list[str]:
        folder = shlex.quote(commonpath([run.path for run in self._runs]))
        if report is None:
            return [f"W&B did not finish in time. Nothing is lost; send the runs with: dqn-lab sync {folder}"]
        notes = [f"W&B: {url}" for url in report["urls"]]
        notes += [f"W&B failed: {error}" for error in report["errors"][:1]]
        if report["offline"]:
            notes.append(f"W&B recorded offline. To send the runs: wandb login, then dqn-lab sync {folder}")
        elif report["errors"]:
            notes.append(f"Nothing is lost; send the runs with: dqn-lab sync {folder}")
        return notes


def patience(runs: int) -> float:
    """How many seconds the sender gets to finish, once training is over."""
    return _PATIENCE_SECONDS + _PATIENCE_SECONDS_A_RUN * runs


def kill_with_children(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in (*parent.children(recursive=True), parent):
            with suppress(psutil.NoSuchProcess):
                process.kill()
