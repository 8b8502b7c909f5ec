import hashlib
import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest
import yaml
from safetensors.numpy import load_file
from small import SMALL, VARIANTS, results

from dqn_lab.runs.folder import find_runs


def test_a_run_folder_holds_the_whole_run(command, tmp_path):
    result = command(f"train {SMALL} algo=rainbow env.id=cartpole seed=[3,4] out=study device=auto")
    assert result.returncode == 0, result.stderr
    run = find_runs(tmp_path)[1]
    assert run.path.relative_to(tmp_path).match("study/CartPole-v1/rainbow-*/seed-4")
    assert {path.name for path in run.path.glob("[!.]*")} == {
        "config.yaml",
        "run.json",
        "metrics.jsonl",
        "policy.safetensors",
        "train.log",
    }

    saved = yaml.safe_load(run.config_path.read_text())
    assert (saved["seed"], saved["device"], saved["env"]["id"]) == (4, "cpu", "CartPole-v1")

    record = json.loads(run.record_path.read_text())
    expected = {"format": 1, "status": "finished", "seed": 4, "step": 600, "updates": 125, "pack": [3, 4]}
    assert record.items() >= expected.items()
    assert record["weights_sha256"] == hashlib.sha256(run.policy_path.read_bytes()).hexdigest()
    assert record["provenance"].keys() == {"versions", "code", "own_code", "hardware"}
    assert "algo=rainbow" in record["command"]
    assert load_file(run.policy_path)["torso.0.weight"].shape == (4, 19)

    lines = run.metrics()
    assert [line["step"] for line in lines] == [100, 200, 300, 400, 500, 600]
    assert record["eval_return"] == lines[-1]["eval/return"]
    logged = {"loss", "q_mean", "sigma", "beta", "clipped_mass"}
    assert lines[-1].keys() >= {"eval/q_start", "eval/q_bias", "time/steps_per_second"}
    assert lines[-1].keys() >= {f"train/{name}" for name in logged}
    assert any("train/return" in line for line in lines)

    assert str(run.path.relative_to(tmp_path)) in result.stdout
    assert "\x1b" not in result.stdout


def test_the_command_and_the_python_call_give_the_same_run(command, train, tmp_path):
    command(f"train {SMALL} algo=rainbow out=by-command")
    assert results(find_runs(tmp_path / "by-command")[0]) == results(train("algo=rainbow")[0])


def test_launches_in_one_second_get_their_own_studies(train):
    assert len({train("train.steps=110")[0].path for _ in range(4)}) == 4


@pytest.mark.parametrize("env", ["acrobot", "mountaincar", "lunarlander"])
def test_the_named_environments_train(train, env):
    (run,) = train(f"env={env} algo=rainbow eval.max_steps=50")
    assert run.record().status == "finished"


@pytest.mark.parametrize("algo", VARIANTS)
@pytest.mark.parametrize(("probe", "value"), [("Match", 1), ("Chain", 0.64), ("Endless", 5)])
def test_every_variant_learns_the_known_values(command, tmp_path, algo, probe, value):
    # With n-step, exploration lowers the values that are learned, so it ends early.
    settings = (
        "algo.gamma=0.8 train.steps=3000 train.warmup=200 train.every=2 train.batch_size=32 train.lr=0.005 "
        "train.target_every=40 network.hidden=[32] buffer.capacity=1000 algo.epsilon.end=0.01 wandb.mode=disabled"
    )
    result = command(f"train algo={algo} env.id=dqn_lab.envs.probes:{probe}-v0 seed=[0,1] {settings}")
    assert result.returncode == 0, result.stderr
    for run in find_runs(tmp_path):
        last = run.metrics()[-1]
        assert last["eval/return"] == (5 if probe == "Endless" else 1)
        assert last["eval/q_start"] == pytest.approx(value, rel=0.05)
        assert abs(last["eval/q_bias"]) < 0.05 * value


def test_hydras_own_flags_work(command, tmp_path):
    (tmp_path / "mine/algo").mkdir(parents=True)
    (tmp_path / "mine/algo/long.yaml").write_text("n_step: 9\n")
    shown = yaml.safe_load(command("train --config-dir mine algo=long --cfg job").stdout)
    assert shown["algo"]["n_step"] == 9
    assert "algo: c51, double, dqn" in command("train --help").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar_with_speed_return_and_time_left():
    ours, theirs = os.openpty()
    arguments = [sys.executable, "-m", "dqn_lab", "train", *SMALL.split(), "train.steps=4e4"]
    with subprocess.Popen(arguments, stdout=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "160"}):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    assert all(part in shown.decode() for part in ("━", "/s", "left", "return", "finished"))
