"""Which runs are pooled, under which names, and with which scores."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from analysis.invented import compared, invent

import dqn_lab
from dqn_lab.analysis.answer import answer
from dqn_lab.errors import UserError

LOW, HIGH = np.arange(10.0, 18), np.arange(80.0, 88)


def summary(*columns, folders=()):
    return compared(*folders).summary[list(columns)].to_numpy().tolist()


def notes():
    return " ".join(compared().notes)


def test_the_summary_of_known_scores():
    invent("eval.every=25000", [0, 40, 80, 100, 400])
    row = compared().summary.iloc[0]
    assert (row["env"], row["variant"], row["n"], row["mean"], row["seconds"]) == ("CartPole-v1", "dqn", 5, 124, 12)
    assert (row["iqm"], row["auc"]) == pytest.approx((220 / 3, 220 / 3 * 0.625))
    assert (row["solved"], row["steps_to_threshold"]) == (3, 100_000)


def test_the_seed_is_the_unit():
    invent("eval.episodes=1000", [0, 100])
    [[n, low, high]] = summary("n", "ci_low", "ci_high")
    assert n == 2
    assert low <= 0 < 100 <= high


def test_one_seed_has_no_interval_and_no_verdict():
    invent("", [10])
    invent("algo=double", [90])
    found = compared()
    assert found.summary["iqm"].tolist() == [10, 90]
    assert found.summary["ci_low"].isna().all()
    assert set(found.verdicts["verdict"]) == {"too few seeds"}


def test_a_tie_at_the_ceiling_is_settled_by_the_area():
    invent("", [500] * 8)
    invent("algo=double", [500] * 8, curve=np.sqrt)
    assert answer(compared()) == {
        "CartPole-v1": [
            "dqn and double tie for the highest final return: IQM 500.",
            "By final return, double is not distinguishable from dqn.",
            "By area under the curve, double (+83.2) is better than dqn.",
        ]
    }


def test_verdicts_follow_the_named_baseline_and_are_in_units_of_return():
    invent("", LOW)
    invent("algo=double", HIGH)
    for baseline, expected in {None: ["double", "better", 70], "DOUBLE": ["dqn", "worse", -70]}.items():
        row = compared(baseline=baseline).verdicts.iloc[0]
        assert row[["variant", "verdict", "difference"]].tolist() == pytest.approx(expected)
    with pytest.raises(UserError, match="Did you mean double"):
        compared(baseline="duble")


def test_rainbow_is_the_baseline_of_its_ablations():
    for line in ("", "algo=rainbow", "algo=rainbow network.noisy=false"):
        invent(line, [1])
    assert compared().variants == ["rainbow", "dqn", "rainbow-no-noisy"]


def test_labels_hold_only_what_differs_and_is_used():
    invent("train.lr=0.01", [1])
    invent("train.lr=0.002", [2])
    invent("train.lr=0.002 buffer.alpha=0.1 algo.atoms=7 eval.every=5000", [3], first_seed=1)
    invent("algo=per buffer.alpha=0.1", [4])
    invent("algo=per", [5])
    assert summary("variant", "n") == [
        ["dqn train.lr=0.002", 2],
        ["dqn train.lr=0.01", 1],
        ["per buffer.alpha=0.1", 1],
        ["per buffer.alpha=0.6", 1],
    ]
    with pytest.raises(UserError, match="could be"):
        compared(baseline="per")
    assert compared(baseline="train.lr=0.01").baseline == "dqn train.lr=0.01"


def test_a_difference_that_the_names_hide_is_noted():
    invent("", [1])
    invent("algo=double train.batch_size=7", [2])
    assert "differ in more than their names say: train.batch_size" in notes()


def test_a_variant_is_one_across_tasks_that_bring_their_own_settings():
    for line, scale in {"env=cartpole": 1, "env=acrobot train.steps=50000": 1000}.items():
        invent(f"{line} eval.every=0", LOW * scale)
        invent(f"{line} eval.every=0 algo=c51", HIGH * scale)
    found = compared()
    assert found.overall["variant"].tolist() == ["dqn", "c51"]
    assert found.overall["iqm"].tolist() == pytest.approx([3.5 / 77, 73.5 / 77])
    assert found.overall["improvement"].iloc[1] == 1
    assert found.verdicts[["env", "verdict"]].iloc[-1].tolist() == ["all tasks", "better"]


def test_other_environment_settings_make_another_task():
    invent("", [1])
    invent("env.kwargs.gravity=3", [2])
    assert summary("env", "variant") == [["CartPole-v1", "dqn"], ["CartPole-v1 env.kwargs.gravity=3", "dqn"]]


def test_other_budgets_stay_apart_and_areas_cover_the_shortest():
    invent("train.steps=50000", [50])
    invent("train.steps=100000", [100])
    assert summary("variant", "auc") == [["dqn train.steps=50000", 30], ["dqn train.steps=100000", 30]]
    assert "budgets differ" in notes()


def test_other_code_stays_apart_unless_the_weights_are_the_same():
    invent("", [1, 2], code="old")
    invent("", [1, 7, 8], code="new", out="study/later", created="2001")
    assert summary("variant", "n", "mean") == [["dqn code=new", 2, 7.5], ["dqn code=old", 2, 1.5]]
    assert "different code" in notes()


def test_other_versions_are_noted():
    invent("", [1])
    invent("", [2], first_seed=1, provenance={"code": "c0de", "versions": {"torch": "2"}})
    assert "versions of torch (1 and 2)" in notes()


def test_the_same_run_counts_once():
    invent("", [1, 2, 3])
    shutil.copytree("study", "copy")
    invent("eval.every=5000", [1, 2, 3], out="again")
    invent("", [9], out="unfinished", status="interrupted")
    folders = ["study", "study/CartPole-v1", Path("study").absolute(), "copy", "again", "unfinished"]
    assert summary("n", "missing", "mean", folders=folders) == [[3, 0, 2]]


def test_how_often_a_run_evaluates_does_not_change_its_area():
    invent("eval.every=5000", [100], curve=np.sqrt)
    invent("algo=double eval.every=20000", [100], curve=np.sqrt)
    invent("algo=noisy eval.every=0", [100], curve=np.sqrt)
    [fine], [coarse], [none] = summary("auc")
    assert fine == coarse
    assert np.isnan(none)


def test_a_diverged_seed_takes_the_worst_score_even_if_all_others_end_at_the_ceiling():
    invent("", [100, 100])
    invent("", [900], first_seed=2, status="failed", diverged=True, eval_return=None, weights_sha256=None)
    row = compared().runs.iloc[2]
    assert row[["status", "final", "auc", "steps_to_threshold"]].tolist() == ["diverged", 10, 10, np.inf]
    assert summary("n", "diverged", "missing", "mean") == [[3, 1, 0, 70]]


@pytest.mark.parametrize("status", ["pending", "running", "interrupted", "failed"])
def test_an_unfinished_run_is_missing(status):
    invent("", [900], first_seed=2, status=status, eval_return=None, provenance={})
    with pytest.raises(UserError, match="nothing to compare"):
        compared()
    invent("", [1, 3])
    assert summary("variant", "n", "missing", "mean") == [["dqn", 2, 1, 2]]
    assert "1 run(s) are missing" in notes()


@pytest.mark.parametrize(("name", "n", "missing"), [("config.yaml", 2, 0), ("run.json", 2, 1), ("metrics.jsonl", 3, 0)])
@pytest.mark.parametrize("damage", [lambda text: text[: len(text) // 2], lambda _: b"", lambda _: b"[1]\n\xff\n"])
def test_a_torn_file_is_named_and_hides_no_other_run(name, n, missing, damage):
    path = invent("", [2, 2, 2])[1].path / name
    path.write_bytes(damage(path.read_bytes()))
    assert summary("n", "missing", "iqm") == [[n, missing, 2]]
    assert str(path) in notes()


def test_an_empty_or_missing_folder_is_refused():
    with pytest.raises(UserError, match="not a folder"):
        compared()
    Path("study").mkdir()
    with pytest.raises(UserError, match="holds no runs"):
        compared()


def test_a_real_study_loads_as_data_frames(train):
    runs = train("algo=c51 algo.atoms=5 seed=[0,1] eval.every=300 out=study") + train("train.lr=1e30 out=study")
    with pytest.warns(UserWarning, match="differ in more than their names say: train.lr"):
        frame, curves = dqn_lab.load_study("study").set_index(["variant", "seed"]), dqn_lab.load_curves("study")
    assert frame.loc["c51", "final"].tolist() == [run.record().eval_return for run in runs[:2]]
    assert frame.loc["dqn", 0][["status", "train.lr"]].tolist() == ["diverged", 1e30]

    curves = curves.query("variant == 'c51' and seed == 1")
    assert curves["train/return"].tolist() == [line["train/return"] for line in runs[1].metrics()]
    learned = runs[1].record().start_distribution
    expected = np.dot(learned["atoms"], learned["probabilities"])
    assert expected == pytest.approx(curves["eval/q_start"].iloc[-1], abs=1e-3)


def test_atari_is_normalised_by_random_and_human_scores():
    invent("env.id=ALE/Pong-v5", [-20.7, 14.6, 21.0])
    invent("env.id=SpaceInvadersNoFrameskip-v4", [148.0, 1668.7, 148.0])
    runs = compared().runs
    assert runs["final_normalised"].tolist() == pytest.approx([0, 1, 41.7 / 35.3, 0, 1, 0])


def test_wrappers_make_another_task_and_own_code_another_pool():
    invent("", [1, 2])
    invent("env.wrappers=ClipReward", [1, 2])
    assert compared().runs["env"].nunique() == 2
    for first_seed, digest in ((0, "aaaa"), (2, "bbbb")):
        invent("", [1, 2], out="own", first_seed=first_seed, provenance={"code": "c", "own_code": {"mine": digest}})
    assert compared("own").runs["variant"].nunique() == 2
