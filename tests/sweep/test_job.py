"""The task function, inside other launchers' processes."""

import signal
import threading
from pathlib import Path
from subprocess import CalledProcessError
from unittest.mock import Mock

import pytest
from joblib.externals.loky import ProcessPoolExecutor
from omegaconf import OmegaConf
from small import stopped_at

from dqn_lab.sweep import job
from dqn_lab.sweep.job import Jobs
from dqn_lab.sweep.workers import Order

FIRST = OmegaConf.create({"job": 0})


def test_a_job_trains_inside_one_of_joblibs_processes(train):
    stopped_at(500, lambda: train("out=study"))
    (run,) = train("out=study --dry-run")
    jobs = Jobs(Path(), workers=1, is_on_slurm=False)
    jobs.write(0, [Order(runs=[str(run.path)], expected_code=None)])
    with ProcessPoolExecutor(1) as executor:
        executor.submit(jobs, FIRST).result()
    assert run.status() == "finished"


def test_a_job_whose_requeue_kills_scontrol_reports_nothing_and_waits_for_its_end(monkeypatch):
    jobs = Jobs(Path(), workers=1, is_on_slurm=True)
    jobs.write(0, [])
    monkeypatch.setattr(job, "train_in_workers", lambda *_: signal.raise_signal(signal.SIGUSR2))
    monkeypatch.setattr(threading.Event, "wait", Mock(side_effect=TimeoutError))
    usual = signal.signal(signal.SIGUSR2, Mock(side_effect=CalledProcessError(-signal.SIGTERM, "scontrol")))
    try:
        with pytest.raises(TimeoutError):
            jobs(FIRST)
    finally:
        signal.signal(signal.SIGUSR2, usual)
