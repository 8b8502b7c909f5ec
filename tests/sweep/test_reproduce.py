import json
from pathlib import Path

import pytest
from processes import in_process, runs_in
from small import results, stopped_at


def test_a_study_reproduces(command, train):
    train("algo=rainbow seed=[0,1] out=study")
    stopped_at(330, lambda: train("algo=per out=study"))
    result = command("reproduce study out=again")
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "identical")
    assert "1 original(s) had not finished" in result.stdout
    assert len(runs_in("again")) == 3


def test_a_difference_is_located_and_explained(command, train):
    (run,) = train("out=study")
    lines = run.metrics()
    lines[3]["train/loss"] += 1e-9
    run.metrics_path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    record = run.record()
    record.sittings[0].provenance["versions"]["torch"] = "2.11.0"
    record.sittings[0].provenance["hardware"]["cpu"] = "Another CPU"
    run.write_record(record)

    result = command("reproduce", run.path)
    assert result.returncode == 1
    for part in ("at step 400, train/loss was", "torch 2.11.0 → ", "cpu Another CPU → ", "the scores agree"):
        assert part in result.stdout
    assert "identical" not in result.stdout


def test_different_weights_and_scores_are_noticed(command, train):
    for run in train("seed=[0,1,2] out=study"):
        record = run.record()
        run.write_record(record.model_copy(update={"weights_sha256": "0", "eval_return": record.eval_return + 5000}))
    result = command("reproduce study")
    assert result.returncode == 1
    assert "the scores do not agree" in result.stdout


def test_a_bare_config_saved_by_hand_trains_with_overrides(command, train):
    (run,) = train("algo=nstep")
    text = run.config_path.read_text().replace("steps: 600", "steps: 7e2  # longer").replace("mse", "MSE")
    Path("mine.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    result = command("reproduce mine.yaml train.lr=1e-3 seed=4,5 out=again")
    assert result.returncode == 0, result.stderr
    assert "Nothing was compared" in result.stdout
    expected = train("algo=nstep train.steps=700 train.lr=0.001 seed=[4,5]")
    assert list(map(results, runs_in("again"))) == list(map(results, expected))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  n_step: 1", "  nstep: 1", "Unknown setting algo.nstep. Did you mean algo.n_step?"),
        ("  n_step: 1", "  n_step: 1\n  n_step: 3", "n_step is given twice"),
        ("  n_step: 1", "\tn_step: 1", "line {line}"),
        ("  n_step: 1", "  n_step: 1,5", "algo.n_step=1,5 should be a number"),
        ("  n_step: 1", "  n_step: !!python/object/apply:os.getpid []", "line {line}"),
    ],
)
def test_a_slip_in_a_config_is_named(refusal, train, old, new, message):
    text = train()[0].config_path.read_text()
    Path("mine.yaml").write_text(text.replace(old, new))
    assert message.format(line=text.splitlines().index(old) + 1) in refusal("reproduce mine.yaml")


def test_a_run_is_never_compared_with_itself(refusal, train):
    train("out=study")
    assert "would prove nothing" in refusal("reproduce study out=study")


def test_two_copies_of_a_run_are_not_passed_on_one_comparison(refusal, train):
    train("out=all/a")
    train("out=all/b")
    assert "are the same run" in refusal("reproduce all")


def test_an_original_that_logged_nothing_is_not_called_identical(train, capsys):
    stopped_at(50, lambda: train("out=study"))
    assert in_process("reproduce study") == 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("Nothing was compared")


def test_a_rerun_that_crashes_is_neither_identical_nor_different(train, capsys):
    train("env.id=toy_envs:Crashing-v0 env.kwargs.how=no out=study")
    Path("broken").touch()
    assert in_process("reproduce study") == 1
    output = capsys.readouterr().out
    assert "1 rerun(s) did not finish" in output
    assert "different" not in output
