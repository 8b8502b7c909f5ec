import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import torch
from hypothesis import settings
from small import SMALL
from wandb_server import WandbServer

import dqn_lab
from dqn_lab.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


def pytest_configure():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start with Ctrl-C ignored


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not torch.cuda.is_available():
        pytest.skip("no GPU")


@pytest.fixture(autouse=True)
def _isolated(tmp_path, tmp_path_factory, monkeypatch):
    """Each test works in an empty folder, logged out of a W&B that could only ever be on loopback."""
    home = tmp_path_factory.mktemp("wandb-home")
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        monkeypatch.delenv(name)
    for name in ("WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("NETRC", str(home / "netrc"))
    monkeypatch.setenv("WANDB_BASE_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command():
    """Runs the real command in a process of its own."""

    def run(line, *more):
        arguments = [sys.executable, "-m", "dqn_lab", *line.split(), *map(str, more)]
        return subprocess.run(arguments, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=300)

    return run


@pytest.fixture
def refusal(monkeypatch, capsys):
    """Runs a command that must be refused, in this process, and gives its message."""

    def run(line):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["dqn-lab", *line.split()])
            patch.setattr(signal, "signal", lambda *_: None)
            assert main() == 2
        message = capsys.readouterr().err
        assert len(message.splitlines()) <= 2
        return message

    return run


@pytest.fixture
def train():
    """Trains a short run in this process, with W&B off."""

    return lambda line="": dqn_lab.train(*SMALL.split(), *line.split())


@pytest.fixture
def wandb_server(monkeypatch):
    """A W&B on loopback, to which the test is logged in."""
    with WandbServer() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("WANDB_BASE_URL", server.url)
        monkeypatch.setenv("WANDB_API_KEY", "c0ffee" * 6 + "c0de")
        yield server
        server.shutdown()
