"""Starting the real command, watching it, and stopping it."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psutil

from dqn_lab.cli.main import main
from dqn_lab.runs.folder import Run


def in_process(line):
    """The command's exit status, without the seconds that a new process takes to start."""
    usual = signal.getsignal(signal.SIGTERM)
    try:
        with patch.object(sys, "argv", ["dqn-lab", *line.split()]):
            return main()
    finally:
        signal.signal(signal.SIGTERM, usual)


@contextmanager
def running(line):
    arguments = [sys.executable, "-m", "dqn_lab", *line.split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(arguments, text=True, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)


def wait_for(condition, seconds=120, pause=0.005):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return found


def runs_in(folder):
    return [Run(path.parent) for path in sorted(Path(folder).glob("*/*/seed-*/run.json"))]


def lines_logged(folder):
    return sum(len(run.metric_lines()) for run in runs_in(folder))


def strays(folder):
    """The processes that still work in `folder`, after a moment's grace."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and Path(process.cwd()) == folder:
                found.append(process)
    return [process for process in psutil.wait_procs(found, timeout=10)[1] if process.status() != "zombie"]
