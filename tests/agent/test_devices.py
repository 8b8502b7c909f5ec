"""The GPU's path, held against the CPU's. Without a card, the same torch code runs on the CPU, with recorded graphs."""

from contextlib import contextmanager

import numpy as np
import pytest
import torch
from agent import recorded_graph
from small import advance, first_slots, results, small_pack, stopped_at
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import dqn_lab
from dqn_lab.agent import transfer
from dqn_lab.agent.agent import Agent
from dqn_lab.agent.heads import ScalarHead
from dqn_lab.agent.products import has_bf16
from dqn_lab.training.machine import repeatable_arithmetic

LINES = [
    "algo=dqn train.max_grad_norm=0.05",
    "algo=rainbow",
    "algo=qrdqn network.dueling=true network.layer_norm=true network.stream_layers=1 train.optimizer=rmsprop",
    "algo=iqn network.noisy=true network.noise=independent network.standardize=true train.tau=0.1",
    "algo=munchausen env.id=Taxi-v4",
    "env.id=Taxi-v4 env.stack=2 network.standardize=true",
    "algo=double network.hidden=[256,192] train.batch_size=64 network.layer_norm=true",
    "env=minatar env.stack=2",
]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


class OwnHead(ScalarHead):
    def __init__(self, seeds, device):
        super().__init__("mse")


@contextmanager
def as_a_gpu(device):
    with pytest.MonkeyPatch.context() as patch:
        if device == "cpu":
            patch.setattr(transfer, "HOST", "no device")
            patch.setattr(transfer, "rehearse", lambda work, device: work())
            patch.setattr(transfer, "capture", recorded_graph.capture)
        yield f"device={device}"


def after_updates(line, until):
    # A large ε keeps rounding from deciding the direction of a step.
    pack = small_pack(f"seed=[0,1] train.optimizer_eps=0.01 algo.epsilon.steps=0 {line}")
    with repeatable_arithmetic(pack.config):
        return advance(pack, until)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("line", LINES)
def test_autograd_on_the_device_takes_the_cpus_steps(line, device):
    start, host = (after_updates(line, until).agent for until in (100, 124))
    with as_a_gpu(device) as there:
        other = after_updates(f"{line} {there}", 124).agent
    assert isinstance(host.online.drawn["action.out.bias"], np.ndarray)
    assert isinstance(other.online.drawn["action.out.bias"], torch.Tensor)
    for first, ours, theirs in zip(start.online.tensors, host.online.tensors, other.online.tensors, strict=True):
        assert (ours - theirs.cpu()).abs().max() < 2e-3 * (ours - first).abs().max()
    assert other.take_metrics()[1] == pytest.approx(host.take_metrics()[1], rel=1e-3, abs=1e-5)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("line", [*LINES, "algo=double env=minatar network=impala"])
def test_a_graph_repeats_what_eager_calls_do(line, device):
    with as_a_gpu(device) as there:
        eager, graphed = (after_updates(f"{line} {there} cuda_graphs={on}", 140) for on in (False, True))
    assert isinstance(graphed.agent._learning_graph, transfer.Graphed)
    np.testing.assert_equal(graphed.state(1), eager.state(1))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("graphs", [False, True])
@pytest.mark.parametrize(("algo", "waits_per_update"), [("dqn", 0), ("per", 1)])
def test_the_host_waits_once_a_step_and_once_a_prioritized_update(algo, waits_per_update, graphs, device, monkeypatch):
    with as_a_gpu(device) as there:
        pack, waits = after_updates(f"algo={algo} {there} cuda_graphs={graphs}", 140), []
        for name in ("cpu", "item", "tolist", "__bool__", "__float__"):
            usual = getattr(torch.Tensor, name)
            monkeypatch.setattr(torch.Tensor, name, lambda tensor, usual=usual: (waits.append(1), usual(tensor))[1])
        advance(pack, 180)
    assert len(waits) == 20 + 10 * waits_per_update


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("graphs", [False, True])
def test_a_run_repeats_resumes_and_opens_on_a_cpu(train, device, graphs):
    with as_a_gpu(device) as there:
        line = f"algo=rainbow seed=[0,1] train.steps=300 {there} cuda_graphs={graphs}"
        unbroken = train(line)
        stopped_at(200, lambda: train(f"{line} out=broken"))
        resumed = train(f"{line} out=broken")
    assert [sitting.from_step for sitting in resumed[0].record().sittings] == [0, 200]
    assert list(map(results, resumed)) == list(map(results, unbroken))
    assert dqn_lab.load_policy(resumed[0])(np.zeros(4, np.float32)) in (0, 1)


@pytest.mark.cuda
@pytest.mark.parametrize("graphs", [False, True])
@pytest.mark.parametrize("line", LINES)
def test_an_update_never_waits_for_the_card(line, graphs):
    pack = after_updates(f"{line} device=cuda cuda_graphs={graphs}", 140)
    size = pack.config.train.batch_size
    with repeatable_arithmetic(pack.config):
        torch.cuda.set_sync_debug_mode("error")
        try:
            pack.agent.learn(first_slots(pack, size), np.ones((2, size), np.float32), lr=0.01)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert pack.agent.optimizer.steps == 11


class DeviceWatch(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.mixing, self.count = set(), 0

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        self.count += 1
        if len({each.device for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)}) > 1:
            self.mixing.add(operator)
        return None if "fused_adam" in str(operator) else operator(*args, **(kwargs or {}))  # it has no meta kernel


@pytest.mark.parametrize("line", LINES)
def test_no_tensor_of_the_hosts_meets_one_of_the_devices(line):
    pack = small_pack(line, steps=90)
    object.__setattr__(pack.config, "device", "meta")
    agent, size = Agent(pack.config, pack.environments.task), pack.config.train.batch_size
    with DeviceWatch() as watch:
        agent.learn(first_slots(pack, size), np.ones((1, size), np.float32), lr=0.1)
    assert watch.count > 30
    assert not watch.mixing


@pytest.mark.skipif(not has_bf16(), reason="this CPU has no bfloat16")
@pytest.mark.parametrize("device", DEVICES)
def test_bf16_rounds_alike_on_the_device(device):
    line = "network.hidden=[256,192] train.batch_size=64 train.precision="
    exact, host = (after_updates(line + precision, 104).agent for precision in ("fp32", "bf16"))
    with as_a_gpu(device) as there:
        other = after_updates(f"{line}bf16 {there}", 104).agent
    exact, host, other = (agent.online.tracked.gradient.cpu() for agent in (exact, host, other))
    assert (other - host).norm() < 0.3 * (exact - host).norm()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("algo", ["dqn", "c51", "qrdqn", "iqn"])
def test_every_head_learns_a_known_value(train, algo, device):
    settings = "algo.gamma=0.8 algo.quantiles=8 train.steps=3000 train.batch_size=32 train.lr=0.01 network.hidden=[32]"
    with as_a_gpu(device) as there:
        (run,) = train(f"env.id=dqn_lab.envs.probes:Chain-v0 algo={algo} {settings} {there} cuda_graphs=true")
    assert run.metrics()[-1]["eval/q_start"] == pytest.approx(0.64, rel=0.05)


def test_graphs_are_refused_for_a_head_of_ones_own(refusal):
    assert "Use cuda_graphs=false" in refusal("train cuda_graphs=true algo.head=agent.test_devices:OwnHead")
