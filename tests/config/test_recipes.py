from dataclasses import replace

import pytest
from small import compose

import dqn_lab
from dqn_lab import UserError
from dqn_lab.analysis.labels import split_settings
from dqn_lab.config.identity import config_folder, variant_label
from dqn_lab.config.saved import config_to_yaml, load_config

SMALL_TASKS = ["gym", "cartpole", "acrobot", "mountaincar", "lunarlander"]


def config(line):
    return compose(line.split())


@pytest.mark.parametrize("env", SMALL_TASKS)
def test_fast_has_its_own_settings_for_each_small_task_under_one_name(env):
    tuned, shared = config(f"algo=fast env={env}"), config(f"algo=fast env={env} ~tuned")
    assert shared.train == config(f"env={env}").train != tuned.train
    assert config_folder(tuned).name.rpartition("-")[0] == variant_label(shared) == "fast"
    assert tuned.env.id == shared.env.id


@pytest.mark.parametrize("env", ["minatar", "atari"])
def test_fast_leaves_a_suite_its_budget_and_network(env):
    fast, dqn = config(f"algo=fast env={env}"), config(f"env={env}")
    assert (fast.env, fast.train, fast.buffer, fast.eval) == (dqn.env, dqn.train, dqn.buffer, dqn.eval)
    assert fast.network == replace(dqn.network, layer_norm=True)


def test_the_command_line_wins_over_tuned_settings_in_any_order():
    overrides = ["train.steps=5000", "algo=fast", "algo.n_step=2", "env=lunarlander"]
    first = compose(overrides)
    assert (first.train.steps, first.algo.n_step) == (5000, 2)
    assert first == compose(overrides[::-1])


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("algo=fast buffer=prioritized", "fast-per"),
        ("algo=fast algo.munchausen=false", "fast-no-munchausen"),
        ("algo=fast algo.n_step=1 algo.head=quantile", "fast-qrdqn-no-nstep"),
        ("algo=fast train.lr=0.5 algo.epsilon.zipf=2", "fast"),
        ("algo=fast algo.recipe=null", "nstep-munchausen"),
        ("algo=double algo.recipe={name:Mine,switches:[double]}", "mine"),
    ],
)
def test_a_label_tells_the_switches_that_were_flipped_on_a_recipe(line, label):
    assert variant_label(config(line)) == label


def test_a_recipe_is_saved_with_its_run(tmp_path):
    original, path = config("algo=fast env=acrobot"), tmp_path / "config.yaml"
    path.write_text(config_to_yaml(original), encoding="utf-8")
    assert load_config(path) == original


def test_a_name_is_no_setting_of_a_variant():
    assert split_settings(config("algo=fast")) == split_settings(config("algo=fast algo.recipe=null"))


def test_a_name_must_suit_a_folder():
    with pytest.raises(UserError, match=r"algo\.recipe\.name=\.\./up should be"):
        config("algo=fast algo.recipe.name=../up")


def test_fast_learns_cartpole():
    runs = dqn_lab.train("algo=fast", "env=cartpole", "seed=[0,1,2]", "eval.every=0", "wandb.mode=disabled")
    assert sorted(run.record().eval_return for run in runs)[1] >= 475


@pytest.mark.parametrize("value", ["null", "fast/cartpol"])
def test_tuned_takes_no_value(refusal, value):
    assert '"~tuned"' in refusal(f"train algo=fast tuned={value}")


def test_the_general_setting_takes_a_task_that_is_all_image(train):
    (run,) = train("algo=fast env.id=MinAtar/Breakout-v0 train.steps=120 eval.max_steps=5")
    assert run.status() == "finished"
    assert not run.config().network.standardize
