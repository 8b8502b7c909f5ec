import pytest
import torch
from small import SMALL

CASES = {
    "train.stepz=3": "Unknown setting train.stepz. Did you mean train.steps?",
    "+train.stepz=3": "Did you mean train.steps?",
    "lr=0.1": "Did you mean train.lr?",
    "algo=rainbw": "Unknown option algo=rainbw. Did you mean rainbow?",
    "env=cartpol": "Did you mean cartpole?",
    "algos=dqn": "Did you mean algo?",
    "env.id=CartPol-v1": "Did you mean CartPole-v1?",
    "env.id=no_such_module:X-v0": "cannot import no_such_module",
    "env=cartpole env.id=Acrobot-v1": "use env=gym",
    "env.kwargs.colour=red": "env.kwargs",
    "env.id=Pendulum-v1": "continuous actions",
    "env.id=toy_envs:NeedsBox2D-v0": '".[box2d]"',
    "algo.gamma=1.5": "algo.gamma=1.5 should be less than or equal to 1",
    "env=cartpole algo.gamma=abc": "algo.gamma=abc",
    "train.lr=nan": "train.lr=nan should be a finite number",
    "train.lr=-1": "train.lr=-1",
    "train.steps=inf": "train.steps=inf",
    "train.steps=1500.5": "train.steps=1500.5",
    "train.steps=true": "train.steps=True should be a number",
    "train.steps=100,000": "needs -m",
    "train.optimizer=sgd": "'adam' or 'rmsprop'",
    "network.hidden=[64,0]": "network.hidden=0",
    "algo.epsilon=0.1": "algo.epsilon should be a group",
    "algo.v_min=5 algo.v_max=5": "algo.v_min=5 must be below algo.v_max=5",
    "algo=c51 algo.v_min=5": "Set both",
    "train.steps=10000 train.warmup=50000": "Lower train.warmup",
    "seed=[1,2,1]": "seed lists 1 more than once",
    "seed=[]": "seed is empty",
    "seed=": "seed has no value",
    "seed=null": "seed has no value",
    "seed=???": "seed has no value",
    "~seed": "seed is missing",
    "seed=0-4": "seed=0-4 should be a number",
    "env=null": "env has no value",
    "+experiment=x": "experiment",
    "env.kwargs.token=${oc.env:PATH}": "env.kwargs reads an environment variable",
    "seed=-1": "seed=-1",
    "seed=range(3)": "needs -m",
    "seed=[0,1": "Cannot read seed=[0,1",
    "rainbow": "Write key=value",
    "train.lr=${nothing}": "train.lr",
    "device=gpu": "auto, cpu, cuda or cuda:N",
    "device=cuda:99": "Use device=cpu",
    "buffer.capacity=1e11 train.steps=1e11": "5.7 TB for replay",
    "network.hidden=[65536,65536,65536,65536]": "Lower network.hidden",
    "buffer.capacity=2 algo.n_step=3": "buffer.capacity=2 must be at least",
    "wandb.project=a/b": "wandb.project",
    "--config-dir nowhere": "nowhere",
    "-m seed=range(1e12)": "the limit is 20,000",
    "-m seed=range(1000) train.lr=range(1,1000)": "999,000 runs",
    "-m seed=range(0)": "has no values",
    "-m seed=1,1": "more than once",
    "-m algo=dqn,rainbw": "Did you mean rainbow?",
    "-m algo.gamma=0.9,9": "algo.gamma=9",
    "-m env.id=CartPole-v1,Pendulum-v1": "continuous actions",
    "-m threads=1,2": "its own out=",
    "-m train.lr=interval(0,1)": "search.trials",
    "search.trials=5": "nothing to search",
    "search.trials=5 algo.gamma=interval(2,3)": "algo.gamma",
    "search.trials=5 train.lr=tag(log,interval(0,1))": "train.lr",
    "launch.workers=0": "launch.workers=0",
    "-m --cfg job": "--cfg",
}
if not torch.cuda.is_available():
    CASES["device=cuda"] = "torch finds no GPU"


@pytest.mark.parametrize("line", CASES)
def test_bad_input_gets_a_short_message_and_leaves_nothing(line, tmp_path, refusal):
    assert CASES[line] in refusal(f"train {line}")
    assert not list(tmp_path.iterdir())


def test_the_real_command_shows_no_traceback(command):
    result = command("train algo=rainbw")
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 2)


def test_an_unknown_verb_gets_the_nearest(command):
    assert "Did you mean train?" in command("trian").stderr


def test_an_out_that_is_a_file_is_left_alone(command, tmp_path):
    (tmp_path / "notes").write_text("mine")
    result = command(f"train {SMALL} out=notes")
    assert (result.returncode, (tmp_path / "notes").read_text()) == (2, "mine")
    assert "out=notes" in result.stderr
