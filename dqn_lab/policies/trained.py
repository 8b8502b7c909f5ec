"""A finished run's policy, in the environment's own terms."""

from __future__ import annotations

import hashlib
from contextlib import closing
from copy import deepcopy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.wrappers import FrameStackObservation, TransformObservation
from numpy.typing import ArrayLike
from safetensors import SafetensorError
from safetensors.numpy import load

from dqn_lab.envs.adapters import Env, allowed_actions
from dqn_lab.envs.making import inspect_task, make_plain_env
from dqn_lab.envs.task import action_table, leaves
from dqn_lab.errors import UserError, describe
from dqn_lab.runs.folder import Run, find_runs

if TYPE_CHECKING:
    from dqn_lab.agent.policy import Policy


class TrainedPolicy:
    """Greedy, without noise, and on the CPU. It takes one observation of `make_env()`, or a batch of them."""

    def __init__(self, run: Run, policy: Policy) -> None:
        from dqn_lab.policies.encoding import Encoding

        self.run, self.config, self.policy = run, run.config(), policy
        with closing(make_plain_env(self.config.env)) as env:
            self._space, self._action_space = env.observation_space, env.action_space
        self.actions = action_table(self._action_space)
        self.encoding = Encoding(self._space, policy.task)

    def make_env(self, **kwargs: Any) -> Env:
        """The environment that it learned on, with its wrappers, its preprocessing and its stack of frames."""
        env, stack = make_plain_env(self.config.env, **kwargs), self.policy.task.stack
        if stack == 1:
            return env
        return FrameStackObservation(TransformObservation(env, deepcopy, None), stack, padding_type="reset")

    def __call__(self, observations: Any, action_mask: ArrayLike | None = None) -> Any:
        """What `env.step` takes, or an array of that for a batch."""
        actions = self.actions[self.values(observations, action_mask).argmax(-1)]
        return actions.copy() if actions.ndim else int(actions)

    def values(self, observations: Any, action_mask: ArrayLike | None = None) -> np.ndarray:
        """Action values [..., action]. A task that has masks needs `info["action_mask"]` too."""
        import torch

        task, inputs = self.policy.task, self.encoding.inputs
        if task.has_mask != (action_mask is not None):
            raise UserError(f"{self.config.env.id} {'needs its' if task.has_mask else 'has no'} action_mask.")
        try:
            if isinstance(action_mask, tuple):
                action_mask = allowed_actions(action_mask, self._action_space, self.actions, has_ended=False)
            given = [value for _, _, value in leaves(self._space, observations)] + [action_mask] * task.has_mask
            arrays = [np.array(np.asarray_chkfinite(value, np.float32), order="C") for value in given]
        except (LookupError, TypeError, ValueError) as error:
            raise UserError(f"Observations must be an array of finite numbers. {describe(error)}") from None
        batch = arrays[0].shape[: max(arrays[0].ndim - len(inputs[0].shape), 0)]
        for array, wanted in zip(arrays, inputs, strict=True):
            if array.shape != batch + wanted.shape:
                raise UserError(f"{self.config.env.id} has {wanted.name}s of shape {wanted.shape}, not {array.shape}.")
        if task.has_mask and not arrays[-1].any(-1).all():
            raise UserError("An action_mask allows no action.")
        tensors = [torch.from_numpy(array).reshape(-1, *each.shape) for array, each in zip(arrays, inputs, strict=True)]
        if outside := self.encoding.outside_its_space(arrays):
            raise UserError(f"An {outside} is outside its space.")
        return self.policy.values(self.encoding.rows(tensors).numpy()).reshape(*batch, task.actions)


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
