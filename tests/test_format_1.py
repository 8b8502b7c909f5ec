"""`fixtures/format-1` is a study as the first release wrote it. Every later version must open it, unchanged."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from processes import runs_in

import dqn_lab
from dqn_lab.config.identity import run_folder
from dqn_lab.envs.batched import start_environments
from dqn_lab.envs.making import inspect_task
from dqn_lab.runs.checkpoints import read_checkpoint
from dqn_lab.training.pack import Pack


@pytest.fixture
def runs():
    shutil.copytree(Path(__file__).parent / "fixtures/format-1", "study")
    return {run.status(): run for run in runs_in("study")}


def test_the_runs_keep_their_names_and_their_results(runs):
    assert runs.keys() == {"finished", "interrupted"}
    for run in runs.values():
        assert run.path == "study" / run_folder(run.config())
    assert dqn_lab.load_study("study")["final"].dropna().tolist() == [runs["finished"].record().eval_return]


def test_the_policy_predicts_what_it_did(runs, command):
    result = command("eval --json", runs["finished"].path)
    assert result.returncode == 0, result.stderr
    now, then = json.loads(result.stdout), runs["finished"].metrics()[-1]
    assert now["eval/q_start"] == pytest.approx(then["eval/q_start"], rel=1e-4)  # other processors round otherwise


def test_the_checkpoint_is_restored_whole(runs):
    config, state = runs["interrupted"].config(), read_checkpoint(runs["interrupted"], 330)["pack"]
    pack = Pack(config, start_environments(config.env, inspect_task(config.env), config.seed))
    pack.restore(0, state)
    np.testing.assert_equal(pack.state(0), state)


def test_the_unfinished_run_resumes_where_it_stopped(runs, command):
    run, before = runs["interrupted"], runs["interrupted"].metrics()
    result = command("resume study launch.allow_changed_code=true")
    assert result.returncode == 0, result.stderr
    assert [sitting.from_step for sitting in run.record().sittings] == [0, 330]
    assert run.metrics()[:3] == before
    assert [line["step"] for line in run.metrics()] == [100, 200, 300, 400, 500, 600]
