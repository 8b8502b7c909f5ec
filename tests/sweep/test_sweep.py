import json
import zipfile
from pathlib import Path

import pytest
from processes import runs_in
from small import SMALL, results, small_config

from dqn_lab.runs import source
from dqn_lab.sweep.packing import PROCESS_BYTES, cohorts_of, make_packs, workers_that_fit
from dqn_lab.sweep.study import entries_for


def test_a_sweep_gives_each_seed_the_bits_that_it_has_alone(command, train):
    result = command(
        f"train {SMALL} -m algo=dqn,rainbow algo.gamma=choice(0.9,0.8) seed=range(3) out=study launch.compare=true"
    )
    assert result.returncode == 0, result.stderr
    assert Path("study/report/report.html").exists()
    runs = runs_in("study")
    assert len(runs) == 12
    assert all(len(run.record().pack) > 1 for run in runs[2::3])
    (swept,) = (run for run in runs[2::3] if run.config().algo.double and run.config().algo.gamma == 0.8)
    assert results(swept) == results(train("algo=rainbow algo.gamma=0.8 seed=2")[0])
    assert {path.name for path in Path().iterdir()} == {"study", "runs"}


def test_hydras_grammar_and_an_experiments_own_sweep(command, tmp_path):
    (tmp_path / "mine/experiment").mkdir(parents=True)
    sweep = {"hydra": {"mode": "MULTIRUN", "sweeper": {"params": {"algo": "glob(d*,exclude=dqn)", "seed": "range(9)"}}}}
    (tmp_path / "mine/experiment/d.yaml").write_text(f"# @package _global_\n{json.dumps(sweep)}")
    result = command("train --config-dir mine +experiment=d network.hidden=[8],[8,8] seed=[0,1],[5] --dry-run")
    assert result.returncode == 0, result.stderr
    rows = [line.split() for line in result.stdout.splitlines() if line.startswith("new")]
    assert sorted((Path(row[-1]).parent.name[:-11], Path(row[-1]).name) for row in rows) == sorted(
        [(algo, f"seed-{seed}") for algo in ("double", "dueling") for seed in (0, 1, 5)] * 2
    )
    assert all(row[2] == row[4] == "MB" for row in rows)
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_a_setting_may_follow_the_seed(train):
    runs = train("env.id=dqn_lab.envs.probes:Endless-v0 env.kwargs.reward=${seed} seed=[1,2]")
    assert [run.record().eval_return for run in runs] == [5, 10]


def test_failures_stay_in_their_own_folders_and_resume_tries_them_again(command):
    Path("broken").touch()
    line = "env.id=toy_envs:Crashing-v0 env.kwargs.how=no,kill,nay,never launch.workers=1"
    result = command(f"train {SMALL} -m {line} out=study")
    assert result.returncode == 1
    runs = {run.config().env.kwargs["how"]: run for run in runs_in("study")}
    assert runs.pop("never").status() == "finished"
    for how, run in runs.items():
        cause = "killed by signal 9" if how == "kill" else f"the simulator says {how}"
        assert run.status() == "failed"
        assert cause in run.log_path.read_text()
        assert cause in result.stderr
        assert how == "kill" or "Traceback" in run.log_path.read_text()

    Path("broken").unlink()
    assert command("resume study").returncode == 0
    assert [(run.status(), run.record().error) for run in runs_in("study")] == [("finished", None)] * 4
    assert Path("study/report/summary.csv").exists()


def test_another_hydra_launcher_works(command, train):
    result = command(f"train {SMALL} hydra/launcher=submitit_local seed=0,1 launch.pack_size=1 out=study")
    assert result.returncode == 0, result.stderr
    assert list(map(results, runs_in("study"))) == list(map(results, train("seed=[0,1]")))


def test_out_adds_to_a_study_and_keeps_what_is_finished(command, train):
    (run,) = train("out=study seed=1")
    before = {path: path.read_bytes() for path in run.path.iterdir()}
    result = command(f"train {SMALL} out=study seed=[0,1]")
    assert result.returncode == 0
    assert [line.split()[:2] for line in result.stdout.splitlines()[-2:]] == [["0", "finished"], ["1", "kept"]]
    assert {path: path.read_bytes() for path in run.path.iterdir()} == before


def test_a_study_keeps_its_source(train):
    train("out=study env.id=toy_envs:Counter-v0")
    (path,) = Path("study/source").iterdir()
    with zipfile.ZipFile(path) as archive:
        about = json.loads(archive.read("about.json"))
        assert {"dqn_lab/training/pack.py", "conf/config.yaml", "own/toy_envs.py"} <= {*archive.namelist()}
    assert about["code"] == runs_in("study")[0].record().provenance["code"]
    assert "git_commit" in about
    assert {"torch", "hydra-core"} <= about["packages"].keys()


@pytest.mark.parametrize(
    ("change", "named"),
    [("agent/losses.py", "dqn_lab/agent/losses.py"), ("torch", "torch .* → 9.9"), ("env", "module toy_envs")],
)
def test_results_of_other_code_are_not_mixed_unless_allowed(train, monkeypatch, change, named):
    line = "out=study env.id=toy_envs:Counter-v0"
    train(line)
    if change == "torch":
        monkeypatch.setitem(source._versions(), "torch", "9.9")
    elif change == "env":
        monkeypatch.setattr(source, "_own_sources", lambda names: {"toy_envs": "edited"})
    else:
        monkeypatch.setitem(source._package_files(), change, "edited")
        monkeypatch.setattr(source, "fingerprint", source.fingerprint.__wrapped__)
    for more in ("", "algo=double"):
        with pytest.raises(Exception, match=f"Changed since: {named}.\n.*launch.allow_changed_code=true"):
            train(f"{line} {more}")
    assert train(f"{line} algo=double launch.allow_changed_code=true")[0].status() == "finished"
    assert len(list(Path("study/source").iterdir())) == 2


def test_a_change_to_the_display_is_no_change_of_code(monkeypatch):
    before = source.fingerprint()
    monkeypatch.setitem(source._package_files(), "terminal/progress.py", "edited")
    assert source.fingerprint.__wrapped__() == before


def pack_sizes(lines, seeds, **machine):
    configs = [small_config(f"train.steps=1e5 {line} seed={list(range(seeds))}".replace(", ", ",")) for line in lines]
    cohorts = cohorts_of(entries_for(one for config in configs for one in config.each_seed()))
    return [len(pack.entries) for pack in make_packs(cohorts, **({"memory_each": 2**40, "largest": None} | machine))]


def test_packs_are_as_large_as_keeps_every_worker_busy():
    assert pack_sizes([""], 10, workers=1) == [10]
    assert pack_sizes([""], 10, workers=2) == [5, 5]
    assert pack_sizes([""], 3, workers=8) == [1, 1, 1]
    assert pack_sizes([""], 40, workers=1) == [20, 20]
    assert pack_sizes(["network.hidden=[512,512]"], 40, workers=1) == [10] * 4
    assert pack_sizes(["", "train.lr=0.1"], 10, workers=2) == [10, 10]


def test_packs_and_workers_fit_the_memory():
    gigabyte_a_seed = "train.steps=1e8 buffer.capacity=1.75e7"
    assert pack_sizes([gigabyte_a_seed], 6, workers=1, memory_each=PROCESS_BYTES + 2 * 10**9) == [2, 2, 2]
    cohorts = cohorts_of(entries_for([small_config(gigabyte_a_seed)]))
    assert workers_that_fit(cohorts, wanted=8, memory=5 * 10**9) == 3


def test_seeds_cannot_be_an_interval(refusal):
    assert "seed=range(10)" in refusal("train -m seed=interval(0,4)")
