"""The machine that trains: its device, memory and threads."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
import psutil
import torch
from rich.filesize import decimal
from threadpoolctl import threadpool_limits

from dqn_lab.agent.heads import make_head
from dqn_lab.agent.network import Network
from dqn_lab.config.schema import Config
from dqn_lab.envs.making import Task
from dqn_lab.errors import UserError
from dqn_lab.replay.storage import TRANSITION

# Weights × batch size. Below this a core finishes an update in about the time that a GPU takes to launch it.
_WORTH_A_GPU = 20_000_000


def with_resolved_device(config: Config, task: Task) -> Config:
    """The config with `auto` decided, from one seed's work alone, and a named GPU checked."""
    if config.device == "auto":
        is_large = _network(config, task).layout.size * config.train.batch_size >= _WORTH_A_GPU
        return replace(config, device="cuda" if is_large and torch.cuda.is_available() else "cpu")
    if config.device != "cpu" and int(config.device.partition(":")[2] or 0) >= (found := torch.cuda.device_count()):
        raise UserError(f"device={config.device}, but torch finds {found or 'no'} GPU(s) here. Use device=cpu.")
    return config


def replay_bytes(config: Config, task: Task) -> int:
    """For one seed."""
    tree = 32 if config.buffer.sampler == "prioritized" else 0  # up to four float64 nodes a leaf
    return config.replay_size * (4 * task.observation_size + TRANSITION.itemsize + tree)


def network_bytes(config: Config, task: Task) -> int:
    """For one seed, roughly: the weights' copies, gradients and moments, and a batch's activations."""
    network = _network(config, task)
    weights = network.layout.size * (16 if config.network.noisy else 6)
    activations = 4 * config.train.batch_size * sum(layer.outputs for layer in network.layers)
    return 4 * (weights + activations)


def require_memory(config: Config, task: Task) -> None:
    seeds, free = len(config.seed), psutil.virtual_memory().available
    replay, networks = seeds * replay_bytes(config, task), seeds * network_bytes(config, task)
    if replay + networks > free:
        mend = "buffer.capacity" if replay > networks else "network.hidden or train.batch_size"
        raise UserError(
            f"{seeds} seed(s) need {decimal(replay)} for replay and {decimal(networks)} for networks, "
            f"and {decimal(free)} of memory is free. Lower {mend}, or train fewer seeds at once."
        )


@contextmanager
def repeatable_arithmetic(config: Config) -> Iterator[None]:
    """Set what decides the bits, and afterwards put the process back as it was."""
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
        yield


def _network(config: Config, task: Task) -> Network:
    return Network(config.network, task, make_head(config.algo, 1, torch.device("cpu")).width)
