import json
import os
import socket
import subprocess
import sys
from unittest.mock import Mock

import pytest
from processes import lines_logged, running, strays, wait_for
from small import SMALL

from dqn_lab.runs.folder import find_runs
from dqn_lab.runs.mirror import Mirror
from dqn_lab.runs.sender import Sender


def leet(run, *arguments):
    """Reads a run's offline W&B file with W&B's own tool."""
    (folder,) = run.path.glob("wandb/offline-run-*")
    line = [sys.executable, "-m", "wandb", "leet", *arguments, folder]
    return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)


def without_wandbs_keys(rows):
    return [{key: value for key, value in row.items() if not key.startswith("_")} for row in rows]


def all_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_logged_out_it_records_the_curves_offline(command, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "canary-1234")
    result = command(f"train {SMALL} wandb.mode=auto algo=rainbow seed=[0,1] eval.every=200 out=study")
    assert (result.returncode, result.stderr) == (0, "")
    assert "dqn-lab sync study" in result.stdout
    for run in find_runs(tmp_path):
        history = leet(run, "history", "--keys", "*", "--limit", "99")
        assert without_wandbs_keys(history["rows"]) == run.metrics()
        assert history["axes"]["eval/return"] == "step"
    assert b"canary-1234" not in all_bytes(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["study"]


def test_logged_in_each_seed_is_a_run_in_its_configs_group(command, tmp_path, wandb_server, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "canary-1234")
    result = command(f"train {SMALL} wandb.mode=auto algo=per seed=[0,1]")
    assert (result.returncode, result.stderr) == (0, "")
    assert "/team/dqn-lab" in result.stdout
    for seed, run in enumerate(find_runs(tmp_path)):
        sent = wandb_server.runs[run.record().id]
        assert sent["groupName"] == f"CartPole-v1/{run.path.parent.name}"
        assert sent["tags"] == ["CartPole-v1", "per"]
        config = json.loads(sent["config"])
        assert (config["seed"]["value"], config["buffer"]["value"]["sampler"]) == (seed, "prioritized")
        assert without_wandbs_keys(wandb_server.history[run.record().id]) == run.metrics()
    for secret in (b"canary-1234", os.environ["WANDB_API_KEY"].encode()):
        assert secret not in all_bytes(tmp_path) + wandb_server.received


def test_sync_sends_what_is_missing_and_is_safe_to_repeat(command, train, wandb_server):
    (run,) = train("out=study")
    whole = run.metrics_path.read_bytes()
    run.metrics_path.write_bytes(whole[: len(whole) // 2])
    for _ in range(3):
        result = command("sync study")
        assert result.returncode == 0, result.stderr
        assert without_wandbs_keys(wandb_server.history[run.record().id]) == run.metrics()
        run.metrics_path.write_bytes(whole)


def test_sync_needs_a_login(command, train):
    train("out=study")
    result = command("sync study")
    assert result.returncode == 2
    assert "wandb login" in result.stderr


@pytest.mark.parametrize("server", ["refuses", "never answers"])
def test_a_dead_server_neither_fails_the_run_nor_leaves_a_process(command, tmp_path, monkeypatch, server):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if server == "never answers":
            port.listen()
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{port.getsockname()[1]}")
        monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
        result = command(f"train {SMALL} wandb.mode=online")
    assert (result.returncode, result.stderr) == (0, "")
    assert "dqn-lab sync" in result.stdout
    assert find_runs(tmp_path)[0].record().status == "finished"
    assert not strays(tmp_path)


def test_wandbs_own_off_switch_is_respected(command, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "disabled")
    assert "W&B" not in command(f"train {SMALL} wandb.mode=auto").stdout
    assert not list(tmp_path.rglob("wandb"))


@pytest.mark.parametrize("mode", ["online", "offline"])
def test_after_a_kill_the_same_run_goes_on_with_no_gap_or_repeat(command, tmp_path, request, mode):
    server = request.getfixturevalue("wandb_server") if mode == "online" else None
    with running(f"train {SMALL} wandb.mode={mode} train.steps=3e4 checkpoint.every_seconds=0.5 out=study") as process:
        wait_for(lambda: lines_logged("study") > 120)
        process.kill()
        assert not strays(tmp_path)
    assert command("resume study").returncode == 0
    (run,) = find_runs(tmp_path)
    if server:
        assert list(server.history) == [run.record().id]
    rows = server.history[run.record().id] if server else leet(run, "history", "--keys", "*", "--limit", "999")["rows"]
    assert [(row["step"], row.get("train/loss")) for row in rows] == [
        (line["step"], line.get("train/loss")) for line in run.metrics()
    ]
    assert [row["step"] for row in rows] == list(range(100, 30_001, 100))


def test_ctrl_c_during_the_wait_ends_the_sender_and_says_how_to_sync(train, tmp_path, monkeypatch):
    mirror = Mirror(train("out=study"))
    monkeypatch.setattr(subprocess.Popen, "communicate", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt), mirror:
        pass
    assert "dqn-lab sync study" in mirror.notes[0]
    assert not strays(tmp_path)


def test_only_one_process_at_a_time_sends_a_run(command, train, wandb_server, monkeypatch):
    (run,) = train("out=study")
    started = []
    monkeypatch.setattr(Sender, "_start", lambda _, run: started.append(run))
    sender = Sender([run])
    with run.wandb_lock():
        sender.poll(is_last=False)
        assert "the process that is sending it" in command("sync study").stdout
    assert not started
    assert not wandb_server.runs
    sender.poll(is_last=False)
    assert started == [run]
