"""The machine that trains: its device, memory and threads."""

import os
import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from rich.filesize import decimal
from threadpoolctl import threadpool_info, threadpool_limits

from dqn_lab.agent.heads import make_head
from dqn_lab.agent.network import Network
from dqn_lab.agent.products import has_bf16
from dqn_lab.config.schema import HEADS, Config
from dqn_lab.envs.task import Task
from dqn_lab.errors import UserError
from dqn_lab.replay.samplers import make_sampler
from dqn_lab.replay.storage import TRANSITION
from dqn_lab.training.heap import keep_large_blocks

# Multiplications in a forward pass. Below this a core finishes an update in about the time a GPU takes to launch it.
_WORTH_A_GPU = 20_000_000


def with_resolved_device(config: Config, task: Task) -> Config:
    """The config with `auto` decided, from one seed's work alone, and checked against what the device can do."""
    if config.device == "auto":
        is_large = footprint(config, task).multiplications >= _WORTH_A_GPU
        config = replace(config, device="cuda" if is_large and torch.cuda.is_available() else "cpu")
    elif config.device != "cpu" and int(config.device.partition(":")[2] or 0) >= (found := torch.cuda.device_count()):
        raise UserError(f"device={config.device}, but torch finds {found or 'no'} GPU(s) here. Use device=cpu.")
    if config.train.precision == "bf16" and config.device == "cpu" and not has_bf16():
        raise UserError("This CPU has no bfloat16 instructions, and would train slowly. Use train.precision=fp32.")
    if config.cuda_graphs and config.algo.head not in HEADS:
        raise UserError("cuda_graphs=true would skip the Python in a head of your own. Use cuda_graphs=false.")
    return config


class Footprint(NamedTuple):
    """Roughly what one seed needs."""

    replay: int  # bytes
    network: int  # bytes of the weights' copies, gradients and moments, and of a batch's activations
    disk: int  # bytes of two checkpoints
    multiplications: int  # in one forward pass of a batch

    @property
    def memory(self) -> int:
        return self.replay + self.network


def footprint(config: Config, task: Task) -> Footprint:
    """Making the parts also checks them, the user's own included."""
    network = _network(config, task)
    make_sampler(
        replace(config, seed=(0,), buffer=replace(config.buffer, capacity=config.algo.n_step * config.env.num_envs))
    )
    sampler = {"uniform": 0, "prioritized": 32}.get(config.buffer.sampler, 40)  # up to four float64 nodes a leaf
    frame = task.frame_size * np.dtype(task.dtype).itemsize
    replay = config.replay_size * (frame + 1 + TRANSITION.itemsize + sampler)
    weights = 4 * network.layout.size * (2 if config.network.noisy else 1)
    # An implicit head runs what follows the torso once for each quantile.
    repeats = {
        layer: 1 if layer in network.torso or not network.embedding else config.algo.quantiles
        for layer in network.layers
    }
    units = 2 * task.observation_size + sum(count * layer.outputs for layer, count in repeats.items())
    products = sum(count * layer.inputs * layer.outputs for layer, count in repeats.items())
    activations = 4 * config.train.batch_size * units
    return Footprint(
        replay=replay,
        network=8 * weights + 4 * activations,
        disk=2 * (replay + 4 * weights),
        multiplications=(network.encoder.multiplications + products) * config.train.batch_size,
    )


def require_memory(needs: Footprint, free: int) -> None:
    if needs.memory > free:
        mend = "buffer.capacity" if needs.replay > needs.network else "network.hidden or train.batch_size"
        raise UserError(
            f"One seed needs {decimal(needs.replay)} for replay and {decimal(needs.network)} for its network, "
            f"and {decimal(max(free, 0))} of memory is free. Lower {mend}."
        )


@contextmanager
def repeatable_arithmetic(config: Config) -> Iterator[None]:
    """Set what decides the bits, and afterwards put the process back as it was."""
    keep_large_blocks()
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(config.threads)
        stack.enter_context(threadpool_limits(config.threads, user_api="blas"))
        stack.enter_context(np.errstate(all="ignore"))  # a seed that overflows is reported as diverged
        stack.enter_context(torch.enable_grad())
        if config.device != "cpu":
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats only with this
            stack.callback(torch.use_deterministic_algorithms, torch.are_deterministic_algorithms_enabled())
            torch.use_deterministic_algorithms(True)
            filling: Any = torch.utils.deterministic  # or each empty tensor would first be filled with NaN
            stack.callback(setattr, filling, "fill_uninitialized_memory", filling.fill_uninitialized_memory)
            filling.fill_uninitialized_memory = False
            stack.enter_context(torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False))
        yield


def hardware(config: Config) -> dict[str, Any]:
    """What, besides the code, decides a run's bits."""
    blas = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return {
        "system": platform.platform(),
        "cpu": torch.cpu.get_capabilities()["cpu_name"],
        "cpu_kernels": torch.backends.cpu.get_cpu_capability(),
        "blas": sorted({f"{pool['internal_api']} {pool.get('architecture', '')}".strip() for pool in blas}),
        "threads": config.threads,
        "gpu": None if config.device == "cpu" else torch.cuda.get_device_name(config.device),
    }


def _network(config: Config, task: Task) -> Network:
    head = make_head(replace(config, seed=config.seed[:1], device="cpu"))
    return Network(config.network, task, head, seeds=1, device=torch.device("cpu"))
