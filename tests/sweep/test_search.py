import os
import signal
from pathlib import Path
from threading import Event

import pytest
from processes import in_process, running, runs_in, wait_for
from scipy.stats import trim_mean
from small import SMALL, results, stopped_at

from dqn_lab.runs.folder import Run
from dqn_lab.sweep.journal import Journal
from dqn_lab.sweep.launcher import Launcher
from dqn_lab.training.sitting import train_runs

# The return is five times the reward, whatever is learned, so the best trial is known.
SEARCH = (
    f"train {SMALL} env.id=dqn_lab.envs.probes:Endless-v0 env.kwargs.reward=tag(log,interval(1,100)) "
    "algo=choice(dqn,double) algo.n_step=int(interval(1,4)) seed=range(2) search.trials=6 search.batch=3 "
    "search.final_seeds=3 launch.workers=1"
)


def test_a_search_resumes_and_reports_its_winner_on_fresh_seeds(command):
    result = command(f"{SEARCH} out=unbroken")
    assert result.returncode == 0, result.stderr
    journal = Journal.read(Path("unbroken"))
    rewards = [trial.values["++env.kwargs.reward"] for trial in journal.trials]
    assert [trial.score for trial in journal.trials] == pytest.approx([5 * reward for reward in rewards])
    assert (len(set(rewards)), journal.winner) == (6, rewards.index(max(rewards)))

    fresh = [run.record() for run in runs_in("unbroken/winner")]
    assert [record.seed for record in fresh] == [2, 3, 4]
    assert journal.fresh_score == trim_mean([record.eval_return for record in fresh], 0.25)
    assert f"IQM of {journal.fresh_score:.5g}, on 3 fresh seeds" in result.stdout
    assert command("reproduce unbroken/best.yaml seed=2 out=used").returncode == 0
    assert results(runs_in("used")[0]) == results(runs_in("unbroken/winner")[0])

    with running(f"{SEARCH} out=killed") as process:
        wait_for(lambda: any(run.record().is_over for run in runs_in("killed/trials")))
        os.killpg(process.pid, signal.SIGKILL)
    assert command("resume killed").returncode == 0
    assert Journal.read(Path("killed")).trials == journal.trials

    assert "other settings" in command("resume killed train.lr=0.5").stderr


def test_trials_that_diverge_or_are_refused_never_win(command):
    space = "train.lr=1e30,0.001 train.warmup=100,9999 search.trials=12 search.batch=12 search.final_seeds=1"
    result = command(f"train {SMALL} {space} out=study")
    assert result.returncode == 0, result.stderr
    journal = Journal.read(Path("study"))
    assert journal.trials[journal.winner].values == {"train.lr": "0.001", "train.warmup": "100"}
    assert any(trial.refused for trial in journal.trials)
    assert any(run.record().diverged for run in runs_in("study/trials"))


@pytest.fixture
def _without_workers(monkeypatch):
    def launch(_launcher, _study, orders, **_):
        for order in orders:
            train_runs([Run(Path(path)) for path in order["runs"]], Event())

    monkeypatch.setattr(Launcher, "launch", launch)


@pytest.mark.usefixtures("_without_workers")
def test_a_stopped_search_goes_on_from_a_folder_above_and_is_extended_as_if_unbroken(capsys):
    Path("mine").mkdir()
    line = f"{SEARCH} train.steps=120 seed=0 search.batch=6"
    assert in_process(f"{line} search.trials=14 out=unbroken") == 0  # the last two trials are no longer random
    unbroken = Journal.read(Path("unbroken"))

    def start():
        if in_process(f"{line} out=all/stopped --config-dir mine") == 130:
            raise KeyboardInterrupt

    stopped_at(110, start)
    assert "To go on: dqn-lab resume all/stopped\n" in capsys.readouterr().out
    assert in_process("resume all") == 0
    assert Journal.read(Path("all/stopped")).trials == unbroken.trials[:6]

    capsys.readouterr()
    assert in_process("resume all/stopped --dry-run") == 0
    assert "0 run(s) to train" in capsys.readouterr().out
    assert in_process("resume all/stopped search.trials=14") == 0
    assert Journal.read(Path("all/stopped")).model_dump(exclude={"command"}) == unbroken.model_dump(exclude={"command"})


def test_a_resumed_search_forgets_a_replaced_launcher_and_leave_to_mix_code():
    saved = "dqn-lab train hydra/launcher=slurm hydra.launcher.mem_gb=8 launch.allow_changed_code=true seed=1 out=a"
    arguments = Journal(command=saved.split(), space={}).arguments_to_resume(["hydra/launcher=basic", "out=b"])
    assert arguments == ["seed=1", "hydra/launcher=basic", "out=b"]
