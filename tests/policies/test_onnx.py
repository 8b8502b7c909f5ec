import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import dqn_lab
from dqn_lab.cli.export import main as export
from dqn_lab.config.schema import HEADS
from dqn_lab.errors import UserError


def exported(run):
    assert export([str(run.path), "models/policy.onnx"]) == 0
    assert [path.name for path in Path("models").iterdir()] == ["policy.onnx"]
    onnx.checker.check_model("models/policy.onnx", full_check=True)
    return onnxruntime.InferenceSession("models/policy.onnx", providers=["CPUExecutionProvider"])


@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize(
    "network", ["", "network.dueling=true network.stream_layers=1 network.noisy=true network.layer_norm=true"]
)
def test_onnx_runtime_picks_the_policys_actions(train, head, network):
    [run] = train(f"algo.head={head} env.id=dqn_lab.envs.probes:Match-v0 train.steps=1500 algo.quantiles=8 {network}")
    session, policy = exported(run), dqn_lab.load_policy(run)
    observations = np.random.default_rng(0).normal(0, 2, (2000, 2)).astype(np.float32)
    assert run.record().eval_return == 1
    assert set(policy(observations)) == {0, 1}
    for batch in (observations, observations[:1]):
        actions, values = session.run(["action", "values"], {"observation": batch})
        assert actions.tolist() == policy(batch).tolist()
        np.testing.assert_allclose(values, policy.values(batch), rtol=1e-4, atol=1e-4)


def test_the_graph_speaks_the_environments_own_terms_and_holds_no_paths(train):
    [run] = train("env.id=policies.odd_envs:Bytes-v0")
    observations = np.random.default_rng(0).integers(10, size=(50, 3), dtype=np.uint8)
    actions, values = exported(run).run(None, {"observation": observations})
    assert actions.tolist() == (values.argmax(1) - 1).tolist() == dqn_lab.load_policy(run)(observations).tolist()
    assert b".py" not in Path("models/policy.onnx").read_bytes()


def test_a_wrong_name_or_a_missing_extra_is_refused(monkeypatch):
    with pytest.raises(UserError, match=r"should end in \.onnx"):
        export(["run", "run/policy.safetensors"])
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(UserError, match=r"\[onnx\]"):
        export(["run", "policy.onnx"])


@pytest.mark.parametrize(
    "line",
    [
        "env.id=space_envs:Cue-v0 env.kwargs={kind:cue_beside_the_image,actions:multi} network.standardize=true",
        "env.id=space_envs:Cue-v0 env.kwargs.kind=channels_first env.stack=2",
        "env.id=Taxi-v4 eval.max_steps=5",
    ],
)
def test_encoding_masks_and_convolutions_are_inside_the_graph(train, line):
    [run] = train(line)
    session, policy = exported(run), dqn_lab.load_policy(run)
    env = policy.make_env()
    for seed in range(5):
        observation, info = env.reset(seed=seed)
        given = [*observation.values()] if isinstance(observation, dict) else [observation, *info.values()][::2]
        feed = {
            each.name: np.array([value], each.dtype) for each, value in zip(policy.encoding.inputs, given, strict=True)
        }
        actions, values = session.run(None, feed)
        assert np.array_equal(actions[0], policy(observation, info.get("action_mask")))
        np.testing.assert_allclose(values[0], policy.values(observation, info.get("action_mask")), rtol=1e-4, atol=1e-5)
