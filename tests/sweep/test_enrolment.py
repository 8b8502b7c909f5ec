"""Writing a study's runs, while the disk fills, the user stops it, or another command does the same."""

import errno
import os
import shlex
import signal
from pathlib import Path

import pytest
from processes import in_process, runs_in
from small import SMALL, stopped_at

from dqn_lab.runs.folder import Run
from dqn_lab.sweep import launch


@pytest.fixture
def at_seed(monkeypatch):
    """Does something once, as a seed's config is about to be written."""

    def arrange(seed, action):
        usual = Run.write_config

        def write_config(run, config, **options):
            if config.seed == (seed,):
                monkeypatch.setattr(Run, "write_config", usual)
                action()
            usual(run, config, **options)

        monkeypatch.setattr(Run, "write_config", write_config)

    return arrange


def no_space():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_resume_that_met_a_full_disk_can_be_repeated(train, refusal, at_seed):
    stopped_at(250, lambda: train("out=study"))
    at_seed(0, no_space)
    assert "No space left" in refusal("resume study")
    assert in_process("resume study --dry-run") == 0


@pytest.mark.parametrize(
    "line", [f"train {SMALL} seed=[0,1,2] out=study", "resume study seed=0,1,2", "reproduce first seed=0,1,2 out=study"]
)
def test_the_command_that_a_half_written_study_names_completes_it(train, refusal, at_seed, line):
    train("out=study" if line.startswith("resume") else "out=first")
    at_seed(2, no_space)
    assert "No space left" in refusal(line)
    again = shlex.split(refusal("resume study").splitlines()[1])
    assert in_process(" ".join(again[1:])) == 0
    assert [run.status() for run in runs_in("study")] == ["finished"] * 3
    assert in_process("resume study") == 0


def test_ctrl_c_waits_until_every_run_is_written(at_seed, capsys):
    at_seed(1, lambda: signal.raise_signal(signal.SIGINT))
    assert in_process(f"train {SMALL} seed=[0,1,2] out=study") == 130
    assert "dqn-lab resume study" in capsys.readouterr().out
    assert [run.status() for run in runs_in("study")] == ["pending"] * 3


def test_a_run_that_another_command_finished_since_the_checks_is_not_overwritten(train, monkeypatch):
    usual, records = launch.enrol, []

    def enrol_second(*arguments):
        monkeypatch.setattr(launch, "enrol", usual)
        records.append(train("out=study")[0].record())
        usual(*arguments)

    monkeypatch.setattr(launch, "enrol", enrol_second)
    assert [run.record() for run in train("out=study")] == records


def test_overrides_reach_a_run_that_moved_on_since_the_checks(train, monkeypatch):
    stopped_at(250, lambda: train("out=study"))
    (run,) = runs_in("study")
    later = run.record().model_copy(update={"step": 260})  # as from a killed command's worker, on its way out
    monkeypatch.setattr(launch, "require_free", lambda _: run.write_record(later))
    assert train("out=study checkpoint.keep=true")[0].config().checkpoint.keep


def test_runs_copied_out_of_their_study_do_not_make_a_study_of_the_folder_above(train, refusal):
    (run,) = train("out=study")
    Path("home/papers").mkdir(parents=True)
    run.path.parent.rename(Path("home/papers", run.path.parent.name))
    assert "not inside a study" in refusal("resume home/papers seed=1")
