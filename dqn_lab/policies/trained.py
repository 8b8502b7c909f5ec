"""A finished run's policy, in the environment's own terms."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from safetensors import SafetensorError
from safetensors.numpy import load

from dqn_lab.envs.making import inspect_task
from dqn_lab.errors import UserError, describe
from dqn_lab.runs.folder import Run, find_runs

if TYPE_CHECKING:
    from dqn_lab.agent.policy import Policy


class TrainedPolicy:
    """Greedy, without noise, and on the CPU. It takes one observation, or a batch of them."""

    def __init__(self, run: Run, policy: Policy) -> None:
        self.run, self.config, self.policy = run, run.config(), policy

    def __call__(self, observations: ArrayLike) -> Any:
        """What `env.step` takes: an `int` for one observation, and an array for a batch."""
        actions = self.values(observations).argmax(-1) + self.policy.task.first_action
        return actions if actions.ndim else int(actions)

    def values(self, observations: ArrayLike) -> np.ndarray:
        """[..., feature] to action values [..., action]."""
        task = self.policy.task
        try:
            array = np.array(np.asarray_chkfinite(observations, np.float32), order="C")
        except (TypeError, ValueError) as error:
            raise UserError(f"Observations must be an array of finite numbers. {describe(error)}") from None
        if array.shape[-1:] != (task.observation_size,):
            raise UserError(
                f"{self.config.env.id} has observations of shape ({task.observation_size},), not {array.shape}."
            )
        return self.policy.values(array.reshape(-1, task.observation_size)).reshape(*array.shape[:-1], task.actions)


def load_trained_policy(path: Path) -> TrainedPolicy:
    """`path` is a run folder, a file in one, or a folder with one run below it."""
    run, *others = find_runs(path.parent if path.is_file() else path)
    if others:
        raise UserError(f"{path} holds {len(others) + 1} runs. Name one of them, such as {run.path}")
    if (status := run.status()) != "finished":
        raise UserError(f"{run.path} has no policy, since its status is {status}. A run saves one when it finishes.")
    try:
        content = run.policy_path.read_bytes()
        arrays = load(content)
    except (OSError, SafetensorError) as error:
        raise UserError(f"Cannot read {run.policy_path}. {describe(error)}") from None
    if hashlib.sha256(content).hexdigest() != run.record().weights_sha256:
        raise UserError(f"{run.policy_path} is not the file that the run wrote: its SHA-256 differs from run.json's.")
    config = run.config()
    task = inspect_task(config.env)

    from dqn_lab.agent.policy import Policy  # torch takes a second to import: the checks above go first

    try:
        policy = Policy(config, task, arrays)
        fits = all(arrays[name].shape == shape for name, shape in policy.network.layout.shapes.items())
    except (KeyError, RuntimeError, ValueError):
        fits = False
    if not fits:
        raise UserError(f"The weights in {run.path} do not fit its config.yaml, or {config.env.id} has changed since.")
    return TrainedPolicy(run, policy)
