import errno
import json
import shutil
from pathlib import Path

import pytest
from processes import in_process, runs_in
from small import curves, results, stopped_at

from dqn_lab.runs import checkpoints
from dqn_lab.runs.checkpoints import checkpoint_path, checkpoint_steps
from dqn_lab.runs.folder import find_runs
from dqn_lab.sweep.launcher import Launcher, launcher_for

LINE = "algo=rainbow seed=[0,1] out=study"


@pytest.fixture
def unfinished(train):
    """Two seeds with checkpoints at steps 250 and 430."""
    for step in (250, 430):
        stopped_at(step, lambda: train(LINE))
    runs = runs_in("study")
    assert [checkpoint_steps(run) for run in runs] == [[250, 430]] * 2
    return runs


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[-50] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "nothing": (lambda run: None, 430, ""),
    "a torn line": (lambda run: run.metrics_path.write_bytes(run.metrics_path.read_bytes() + b'{"step": 5'), 430, ""),
    "a flipped bit": (lambda run: flip_a_bit(checkpoint_path(run, 430)), 250, "checkpoint-430.safetensors is damaged"),
    "half a checkpoint": (lambda run: checkpoint_path(run, 430).write_bytes(b"\x10" + bytes(99)), 250, "is damaged"),
    "one seed not saved": (lambda run: checkpoint_path(run, 430).unlink(), 250, ""),
    "lost metrics": (lambda run: run.metrics_path.write_bytes(b""), 0, "metrics.jsonl has lost lines"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_run_goes_on_from_its_last_good_state(train, unfinished, capsys, damage):
    spoil, from_step, message = DAMAGE[damage]
    spoil(unfinished[0])
    resumed = train(LINE)
    assert resumed[0].record().sittings[-1].from_step == from_step
    errors = capsys.readouterr().err
    assert message in errors if message else not errors
    assert list(map(results, resumed)) == list(map(results, train(f"{LINE} out=unbroken")))
    elapsed = [line["time/elapsed"] for line in resumed[0].metrics()]
    assert elapsed == sorted(elapsed)


def test_a_full_disk_is_named_and_the_last_checkpoint_stays(train, unfinished, monkeypatch):
    def no_space(arrays, path, metadata):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "save_file", no_space)
        stopped_at(500, lambda: train(LINE))
    for run in unfinished:
        assert "No space left on device" in run.record().error
        assert checkpoint_steps(run)[-1] == 430
        assert not list(run.path.glob("*.draft"))
    assert list(map(results, train(LINE))) == list(map(results, train(f"{LINE} out=unbroken")))


def test_an_environment_that_cannot_be_restored_is_recorded(train):
    line = "env.id=toy_envs:Forgetful-v0 out=study"
    stopped_at(250, lambda: train(line))
    record = train(line)[0].record()
    assert (record.status, record.sittings[-1].restarted_episodes) == ("finished", 2)


def test_more_seeds_come_from_the_saved_configs(command, train):
    train("algo=per train.lr=0.007 seed=1 out=study")
    result = command("resume study seed=range(3)")
    assert result.returncode == 0, result.stderr
    assert list(map(results, runs_in("study"))) == list(map(results, train("algo=per train.lr=0.007 seed=[0,1,2]")))


def test_a_run_taken_out_of_its_study_resumes(command, unfinished):
    shutil.move(unfinished[0].path, "alone")
    assert command("resume alone").returncode == 0
    assert find_runs(Path("alone"))[0].status() == "finished"


def test_a_run_that_kept_its_replay_trains_further_and_still_reproduces(command, train):
    line = "algo=rainbow env.kwargs.max_episode_steps=15 env.num_envs=7 network.noisy=false checkpoint.keep=true"
    (short,) = train(f"{line} out=study")
    before = results(short)
    for steps in (1000, 1000, 1500):
        result = command(f"resume study train.steps={steps}")
        assert result.returncode == 0, result.stderr
    runs = {run.config().train.budgets: run for run in runs_in("study")}
    assert runs.keys() == {(600,), (600, 1000), (600, 1000, 1500)}
    longest = runs[600, 1000, 1500]
    assert results(short) == before
    assert curves(longest)[: len(before[2])] == before[2]
    assert [sitting.from_step for sitting in longest.record().sittings] == [0, 602, 1001]
    assert results(longest) == results(train(f"{line} train.steps=1500 train.earlier_budgets=[600,1000]")[0])


def test_whoever_may_read_a_run_may_read_its_checkpoints(unfinished):
    run = unfinished[0]
    assert checkpoint_path(run, 430).stat().st_mode == run.config_path.stat().st_mode


@pytest.mark.parametrize(("inside", "folder"), [(0, ".."), (0, "../.."), (1, "."), (3, ".")])
def test_a_study_is_found_from_inside(train, monkeypatch, capsys, inside, folder):
    (run,) = train("out=study")
    path = run.path.absolute()
    monkeypatch.chdir([path, *path.parents][inside])
    assert in_process(f"resume {folder} seed=1 --dry-run") == 0
    (new,) = (line.split()[-1] for line in capsys.readouterr().out.splitlines() if line.startswith("new"))
    assert Path(new).resolve() == path.with_name("seed-1")


def test_each_study_below_a_folder_goes_through_its_own_launcher(train, monkeypatch):
    for study in "ab":
        stopped_at(250, lambda study=study: train(f"out=all/{study}"))
    Path("all/b/launcher.yaml").write_text("_target_: hydra_plugins.elsewhere.Launcher")
    launches = []

    def launch(launcher, study, orders, **_):
        launches.append((study.name, launcher.is_basic, [len(order["runs"]) for order in orders]))

    monkeypatch.setattr(Launcher, "launch", launch)
    in_process("resume all launch.workers=1")
    assert launches == [("a", True, [1]), ("b", False, [1])]


def test_a_saved_launcher_takes_new_keys_only_with_a_plus(train, refusal):
    train("out=study")
    Path("study/launcher.yaml").write_text("_target_: x\npartition: a\nadditional_parameters: {}")
    assert "Did you mean partition?" in refusal("resume study hydra.launcher.partiton=b")
    changes = ["hydra.launcher.partition=b", "+hydra.launcher.additional_parameters.nice=5"]
    with launcher_for(changes, as_in=Path("study")) as launcher:
        assert launcher.settings == {"_target_": "x", "partition": "b", "additional_parameters": {"nice": 5}}


def newer_format(run):
    run.record_path.write_text(json.dumps(json.loads(run.record_path.read_text()) | {"format": 2}))


@pytest.mark.parametrize(
    ("spoil", "arguments", "message"),
    [
        (None, "nowhere", "nowhere is not a folder"),
        (None, "study/source", "holds no runs"),
        (None, "study train.lr=0.1", "train.lr cannot change"),
        (None, "study algo=double", "no groups"),
        (None, "study wandb.mod=offline", "Did you mean wandb.mode?"),
        (None, "study train.steps=900", "checkpoint.keep=true"),
        (newer_format, "study", "has format 2. Upgrade"),
        (lambda run: run.record_path.write_text('{"form'), "study", "Cannot read"),
        (lambda run: run.config_path.write_text(run.config_path.read_text().replace("0.99", "0.9")), "study", "edited"),
        (lambda run: Path("study/.enrolling").write_text("dqn-lab train -m"), "study", "dqn-lab train -m"),
    ],
)
def test_what_cannot_be_resumed_is_refused(refusal, train, spoil, arguments, message):
    (run,) = train("out=study algo.gamma=0.99")
    if spoil:
        spoil(run)
    assert message in refusal(f"resume {arguments}")
