"""The worked example of docs/extending.md."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from processes import runs_in
from small import results, stopped_at

ROOT = Path(__file__).parent.parent
PARTS = (
    "env.id=my_parts:Corridor-v0 network.torso=my_parts:Gated network.kwargs.width=9 algo.head=my_parts:Expectiles "
    "algo.kwargs.count=3 buffer.sampler=my_parts:Newest"
)


@pytest.fixture(autouse=True)
def _in_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.syspath_prepend(ROOT / "examples")


def test_the_documented_command_learns_sweeps_reproduces_and_notices_an_edit(command):
    line = re.search(r"^dqn-lab (train .*)$", (ROOT / "docs/extending.md").read_text(encoding="utf-8"), re.M)[1]
    Path("my_costs.py").write_text("STEP = 0.1\n")
    Path("my_parts.py").write_text(Path("my_parts.py").read_text() + "\nimport my_costs\n")
    result = command("", *shlex.split(line), "-m", "out=study", "wandb.mode=disabled", "launch.compare=false")
    assert result.returncode == 0, result.stderr
    assert [run.record().eval_return for run in runs_in("study")] == pytest.approx([0.6, 0.6])
    assert runs_in("study")[0].path.parent.name.startswith("expectiles-newest-")
    assert command("reproduce study launch.workers=1").stdout.endswith("identical\n")

    Path("my_costs.py").write_text("STEP = 0.2\n")
    assert "Changed since: module my_costs" in command("resume study seed=2").stderr


def test_own_parts_compose_with_the_switches_and_resume(train):
    line = f"algo=rainbow {PARTS} seed=[0,1]"
    stopped_at(330, lambda: train(f"{line} out=study"))
    assert list(map(results, train(f"{line} out=study"))) == list(map(results, train(line)))


def test_an_own_torso_gives_a_seed_the_same_bits_in_any_pack(train):
    line = "network.torso=my_parts:Gated network.kwargs.width=9"
    assert results(train(f"{line} seed=[0,2,1]")[2]) == results(train(f"{line} seed=1")[0])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("algo.head=nowhere:Head", "cannot import nowhere"),
        ("algo.head=my_parts:Expectile", "Did you mean Expectiles?"),
        ("algo.head=my_parts:Expectiles algo.kwargs.count=2", "count must be odd"),
        ("algo.head=expectiles", "or your own as module:Name"),
        ("buffer.sampler=my_parts:Newest buffer.kwargs.size=2", "unexpected keyword argument 'size'"),
        ("network.torso=builtins:list", "makes a list, and not a Module"),
        ("network.torso=toy_envs:with_dropout", "has a Dropout"),
        ("network.kwargs.width=3", "auto is built in"),
    ],
)
def test_a_part_that_does_not_work_is_refused(refusal, line, message):
    assert message in refusal(f"train {line}")


@pytest.mark.parametrize("name", ["algo/dqn.yaml", "config.yaml", "algo/mine.yml", "tuned/fast/gym.yaml"])
def test_a_config_file_that_hydra_would_ignore_is_reported(refusal, name):
    Path("conf", name).parent.mkdir(parents=True, exist_ok=True)
    Path("conf", name).write_text("n_step: 9\n")
    assert name in refusal("train --config-dir conf")


def test_a_lazy_torso_works(train):
    assert results(train("network.torso=toy_envs:lazy seed=[0,1]")[1]) == results(
        train("network.torso=toy_envs:lazy seed=1")[0]
    )


def test_the_module_behind_an_entry_point_is_fingerprinted(train, monkeypatch):
    Path("shop").mkdir()
    Path("shop/__init__.py").write_text("import gymnasium\ngymnasium.register('Shop-v0', 'shop.tasks:Counter')\n")
    Path("shop/tasks.py").write_text("from toy_envs import Counter\n")
    monkeypatch.syspath_prepend(Path.cwd())
    assert train("env.id=shop:Shop-v0")[0].record().provenance["own_code"].keys() == {"shop", "shop.tasks"}
