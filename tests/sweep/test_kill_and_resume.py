"""The real command is killed, and must end where an unbroken run does."""

import os
import random
import signal
import time
from pathlib import Path

import pytest
from processes import lines_logged, running, runs_in, strays, wait_for
from small import SMALL, results

from dqn_lab.runs.checkpoints import checkpoint_steps

LONG = "train.steps=8000 eval.every=2000 eval.max_steps=100 buffer.capacity=3000 checkpoint.every_seconds=0"
CASES = {
    "rainbow on CartPole": "algo=rainbow env.kwargs.max_episode_steps=40 seed=[0,1]",
    "dqn on LunarLander": "algo=dqn env=lunarlander seed=[0,1] train.steps=14000",
    "a sweep": "-m algo=double,per seed=range(3) launch.workers=2 launch.pack_size=2",
}


def is_writing_a_later_checkpoint(folder):
    return any(checkpoint_steps(run) and any(run.path.glob(".*checkpoint*")) for run in runs_in(folder))


@pytest.mark.parametrize("case", CASES)
def test_sigkill_at_random_moments_and_during_a_checkpoint(command, tmp_path, case):
    line = f"train {SMALL} {LONG} {CASES[case]}"
    assert command(f"{line} out=unbroken").returncode == 0
    total, source = lines_logged("unbroken"), random.Random(case)

    with running(f"{line} out=killed") as process:
        wait_for(lambda: is_writing_a_later_checkpoint("killed") or process.poll() is not None, pause=0)
        os.killpg(process.pid, signal.SIGKILL)
    for lines in sorted(source.sample(range(total // 5, 4 * total // 5), 2)):
        with running("resume killed") as process:
            wait_for(lambda: "running" in [run.status() for run in runs_in("killed")], pause=0.02)
            wait_for(lambda lines=lines: lines_logged("killed") >= lines)
            os.killpg(process.pid, signal.SIGKILL)
        assert not strays(tmp_path)
    assert "interrupted" in {run.status() for run in runs_in("killed")}

    Path("killed").rename("moved")
    result = command("resume moved")
    assert (result.returncode, result.stderr) == (0, "")
    assert list(map(results, runs_in("moved"))) == list(map(results, runs_in("unbroken")))
    assert any(run.record().sittings[-1].from_step > 0 for run in runs_in("moved"))
    assert not list(Path("moved").rglob("*checkpoint*"))


@pytest.mark.parametrize("sweep", ["", "-m algo=dqn,double launch.workers=1"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_checkpoints_and_leaves(tmp_path, number, sweep):
    with running(f"train {SMALL} train.steps=1e9 seed=[0,1] out=study {sweep}") as process:
        wait_for(lambda: lines_logged("study") > 10)
        # Ctrl-C reaches the whole group, and kill only the one process.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        output, errors = process.communicate(timeout=60)
        assert not strays(tmp_path)
    assert (process.returncode, errors) == (128 + number, "Interrupted.\n")
    assert "dqn-lab resume study" in output
    begun = [run for run in runs_in("study") if run.record().status != "pending"]
    assert [run.record().status for run in begun] == ["interrupted"] * 2
    assert [checkpoint_steps(run) for run in begun] == [[begun[0].record().step]] * 2


@pytest.mark.parametrize("sweep", ["", "-m"])
def test_a_second_signal_leaves_at_once_and_keeps_the_checkpoint(tmp_path, sweep):
    stuck = "env.id=toy_envs:Slow-v0 env.kwargs={seconds:600,after:2000} train.steps=1e5 checkpoint.every_seconds=0"
    with running(f"train {SMALL} {stuck} out=study {sweep}") as process:
        wait_for(Path("stepping").exists)
        (run,) = runs_in("study")
        before = checkpoint_steps(run)
        for _ in range(2):
            assert process.poll() is None
            process.terminate()
            time.sleep(0.3)
        assert process.wait(30) == 128 + signal.SIGTERM
        assert not strays(tmp_path)
    assert checkpoint_steps(run) == before != []
    assert run.status() == "interrupted"


def test_a_signal_cuts_a_long_evaluation_short():
    slow = "env.id=toy_envs:Slow-v0 env.kwargs={seconds:0.05,after:400}"  # only evaluation's episodes get that far
    with running(f"train {SMALL} {slow} out=study") as process:
        wait_for(Path("stepping").exists)
        process.terminate()
        process.wait(30)
    (run,) = runs_in("study")
    assert (checkpoint_steps(run), run.metrics()[-1]["step"]) == ([600], 500)


def test_the_workers_of_a_killed_command_checkpoint_and_leave(tmp_path):
    with running(f"train -m {SMALL} train.steps=1e9 out=study") as process:
        wait_for(lambda: lines_logged("study") > 10)
        process.kill()
        assert not strays(tmp_path)
    (run,) = runs_in("study")
    assert checkpoint_steps(run) == [run.record().step]


def test_a_run_that_is_training_keeps_a_second_process_out(command):
    with running(f"train {SMALL} train.steps=1e9 out=study"):
        wait_for(lambda: lines_logged("study"))
        assert runs_in("study")[0].status() == "running"
        result = command("resume study")
    assert result.returncode == 2
    assert "Another process is training" in result.stderr


def test_ctrl_c_while_a_worker_starts_shows_no_traceback(tmp_path, monkeypatch):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(
        "import sys, time\n"
        "if '--multiprocessing-fork' in sys.orig_argv:\n"
        "    open('starting', 'w').close()\n"
        "    time.sleep(1)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    with running(f"train -m {SMALL} out=study") as process:
        wait_for(Path("starting").exists)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[1] == "Interrupted.\n"
        assert not strays(tmp_path)
