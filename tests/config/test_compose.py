import itertools

import pytest
from small import VARIANTS, compose

from dqn_lab import UserError
from dqn_lab.config.identity import config_folder, env_label, switches, variant_label
from dqn_lab.config.parsing import dump_config
from dqn_lab.config.saved import config_to_yaml, load_config

ENVS = ["gym", "cartpole", "acrobot", "mountaincar", "lunarlander"]


def config(line):
    return compose(line.split())


def flat(data, prefix=""):
    for key, value in data.items():
        yield from flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


@pytest.mark.parametrize("env", ENVS)
def test_each_variant_differs_from_dqn_by_its_one_idea(env):
    ideas = {
        "double": {"algo.double"},
        "dueling": {"network.dueling"},
        "noisy": {"network.noisy"},
        "per": {"buffer.sampler"},
        "nstep": {"algo.n_step"},
        "c51": {"algo.head"},
    }
    dqn = config(f"env={env} algo=dqn")
    assert not any(switches(dqn).values())
    assert (dqn.train.tau, dqn.network.layer_norm) == (1, False)
    for algo, keys in (ideas | {"rainbow": set().union(*ideas.values())}).items():
        changed = set(flat(dump_config(config(f"env={env} algo={algo}")))) - set(flat(dump_config(dqn)))
        assert {key for key, _ in changed} == keys


def test_the_command_line_wins_in_any_order():
    overrides = ["algo=rainbow", "buffer=uniform", "env=cartpole", "algo.v_max=7", "network.noisy=false"]
    first, *others = (compose(order) for order in list(itertools.permutations(overrides))[::13])
    assert (first.buffer.sampler, first.algo.v_max, first.network.noisy) == ("uniform", 7, False)
    assert all(other == first for other in others)


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("train.steps=1e5", "train.steps=100000"),
        ("train.steps=2.5E4", "train.steps=25000"),
        ("train.steps=200_000", "train.steps=200000"),
        ("train.lr=1e-3", "train.lr=0.001"),
        ("algo=Rainbow env=CartPole", "algo=rainbow env=cartpole"),
        ("algo.loss=Huber device=CPU algo.double=True", "algo.loss=huber device=cpu algo.double=true"),
        ("network.hidden=32 seed=[4]", "network.hidden=[32] seed=4"),
        ("env.kwargs.a=1", "+env.kwargs={a:1}"),
    ],
)
def test_what_people_type_works(typed, clean):
    assert config(typed) == config(clean)


@pytest.mark.parametrize("out", ["runs/é (1), new", "1e5", "007", r"C:\runs\it's", "a=b"])
def test_a_folder_name_stays_text(out):
    assert compose([f"out={out}"]).out == out


def test_a_named_support_follows_gamma_and_another_task_inherits_none():
    supports = {
        "env=cartpole algo.gamma=0.99": (0, 100),
        "env=cartpole algo.gamma=0.999": (0, 1000),
        "env=acrobot algo.gamma=0.9": (-10, 0),
        "env=cartpole algo=c51 algo.gamma=1": (None, None),
        "env=cartpole env.kwargs.sutton_barto_reward=true": (None, None),
        "env.id=Acrobot-v1": (None, None),
    }
    assert {line: (config(line).algo.v_min, config(line).algo.v_max) for line in supports} == supports
    assert env_label(config("env.id=Acrobot-v1")) == "Acrobot-v1"


def test_labels_are_read_from_the_switches():
    assert [variant_label(config(f"algo={algo}")) for algo in VARIANTS] == VARIANTS
    assert variant_label(config("algo=rainbow buffer=uniform")) == "rainbow-no-per"
    assert variant_label(config("algo=double buffer=prioritized")) == "double-per"


def test_a_folder_depends_on_the_learning_settings_alone():
    same = "algo=dqn algo.double=true seed=9 out=elsewhere wandb.mode=offline device=cpu threads=2 log.every=7"
    assert config_folder(config(same)) == config_folder(config("algo=double"))
    lines = ["", "train.lr=0.00201", "env.kwargs.a=1", "env.kwargs.a=true", "env.id=a/b-v0", "env.id=a-b-v0"]
    assert len({config_folder(config(line)) for line in lines}) == len(lines)


@pytest.mark.parametrize("line", ["env.id=ALE/Pong-v5", f"env.id={'x' * 200} env.kwargs.a={'y' * 300}", "env.id=../.."])
def test_names_are_short_and_portable(line):
    env, variant = config_folder(config(f"{line} algo=double network.dueling=true algo.n_step=3")).parts
    assert all(0 < len(name) <= 64 and name.replace("-", "").isalnum() for name in (env, variant))


def test_long_ids_keep_distinct_labels():
    ids = [f"{'a' * 100}{middle}{'b' * 100}-v0" for middle in "xy"]
    assert len({env_label(config(f"env.id={id_}")) for id_ in ids}) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_config_reads_back_however_it_was_saved(tmp_path, encoding):
    original = compose(["algo=rainbow", "out=é", r"env.kwargs={text:'1e5',raw:'\${x}',list:[1,2.5,null]}"])
    path = tmp_path / "config.yaml"
    path.write_text(config_to_yaml(original), encoding=encoding, newline="\r\n")
    assert load_config(path) == original


def test_a_saved_config_gets_no_defaults(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text(config_to_yaml(config("")).replace("  n_step: 1\n", ""))
    with pytest.raises(UserError, match=r"config\.yaml: algo\.n_step is missing"):
        load_config(path)


def test_the_python_call_refuses_an_experiment_that_sweeps(train):
    with pytest.raises(UserError, match="run it as a command"):
        train("+experiment=overestimation")
