import os
import shutil
import sys
from pathlib import Path

import pytest
from processes import lines_logged, running, runs_in, wait_for
from slurm_cluster import slurm, slurm_cluster
from small import SMALL, results

pytestmark = pytest.mark.slurm


@pytest.fixture
def _cluster(monkeypatch):
    if not os.environ.get("CI") and not (sys.platform == "linux" and os.geteuid() == 0 and shutil.which("slurmctld")):
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
    with slurm_cluster(monkeypatch):
        yield


def jobs_run():
    return len(list(Path("study").glob(".launch/*/.submitit/*/*_result.pkl")))


@pytest.mark.usefixtures("_cluster")
def test_a_seed_is_the_same_from_slurm_from_a_sweep_and_alone_and_resume_goes_back_to_slurm(command, train):
    line = f"train {SMALL} device=auto algo=dqn,rainbow seed=range(2)"
    result = command(f"{line} hydra/launcher=slurm hydra.launcher.cpus_per_task=2 out=study")
    assert result.returncode == 0, result.stderr
    assert command(f"{line} -m out=local").returncode == 0
    assert list(map(results, runs_in("study"))) == list(map(results, runs_in("local")))
    assert results(runs_in("study")[-1]) == results(train("algo=rainbow seed=1")[0])
    assert ({run.config().device for run in runs_in("study")}, jobs_run()) == ({"cpu"}, 1)

    result = command("resume study seed=range(3) hydra.launcher.cpus_per_task=1")
    assert result.returncode == 0, result.stderr
    assert ([run.status() for run in runs_in("study")], jobs_run()) == (["finished"] * 6, 3)


@pytest.mark.usefixtures("_cluster")
def test_a_job_that_is_preempted_or_warned_of_its_limit_checkpoints_requeues_and_resumes(train):
    line = "algo=per train.steps=5e4 checkpoint.every_seconds=null"
    with running(f"train {SMALL} {line} hydra/launcher=slurm out=study") as process:
        for interruption in (
            "sbatch --partition=urgent --exclusive --output=/dev/null --wrap=true",
            "scancel --signal=USR2 --name=dqn-lab",  # what Slurm sends shortly before the time limit
        ):
            before = lines_logged("study")
            wait_for(lambda before=before: lines_logged("study") > before + 10)
            slurm(interruption)
            wait_for(lambda: runs_in("study")[0].record().status == "interrupted")
        assert process.wait(120) == 0
    (run,) = runs_in("study")
    assert len(run.record().sittings) == 3
    assert results(run) == results(train(line)[0])


def test_without_slurm_nothing_trains_here_by_accident(refusal, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "")
    assert "sbatch is missing" in refusal("train hydra/launcher=slurm")
    assert not list(tmp_path.iterdir())


def test_a_time_limit_that_leaves_no_time_to_train_is_refused(refusal):
    assert "timeout_min=3 and signal_delay_s=120" in refusal("train hydra/launcher=slurm hydra.launcher.timeout_min=3")
