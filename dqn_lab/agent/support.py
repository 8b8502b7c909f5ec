"""A categorical head's support, found from the returns that each seed meets."""

import math

import numpy as np
import torch
from torch import Tensor

from dqn_lab.agent.agent import Agent
from dqn_lab.agent.heads import Assessment, CategoricalHead
from dqn_lab.replay.returns import return_range
from dqn_lab.replay.storage import Storage
from dqn_lab.state import Stateful

REVIEW_EVERY = 32  # updates
_HEADROOM = 0.25  # of the width, at each edge that moves: growth is geometric, so widenings are few
_CLIPPED_LIMIT = 0.1  # the share of target mass past an edge that moves it, whatever the returns say


class SupportFinder(Stateful):
    """Fits the support to the first rewards, and from then on only widens it."""

    saved = ("has_met_reward", "reviewed")

    def __init__(self, agent: Agent, head: CategoricalHead, storage: Storage, gamma: float) -> None:
        self.has_met_reward = np.zeros(len(head.atoms), bool)
        self.reviewed = 0  # transitions stored at the last review
        self._agent, self._head, self._storage, self._gamma = agent, head, storage, gamma

    def review(self, assessment: Assessment) -> None:
        met = return_range(self._storage, since=self.reviewed, gamma=self._gamma)
        supports = self._head.atoms[:, [0, -1]].cpu().numpy().astype(float)
        sides = [assessment.statistics[side].cpu().numpy() for side in ("clipped_low", "clipped_high")]
        for row, support in enumerate(supports):
            if self.has_met_reward[row]:
                is_pressed = np.array([side[row].mean() > _CLIPPED_LIMIT for side in sides])
                wanted = widened(support, met[row], is_pressed)
            elif met[row].any():
                self.has_met_reward[row] = True
                wanted = widened(np.zeros(2), met[row], np.zeros(2, bool))
            else:
                continue
            if (wanted != support).any():
                self.move(row, *wanted)
        self.reviewed = self._storage.count

    def move(self, row: int, low: float, high: float) -> None:
        """Move the atoms, and rewrite the last layers so that they still predict what they did."""
        agent, old_atoms = self._agent, self._head.atoms[row].cpu().numpy().astype(float)
        self._head.set_support(row, low, high)
        if not self.reviewed:
            return  # nothing has been learned yet
        mixing, offsets = logit_map(old_atoms, np.linspace(low, high, len(old_atoms)))

        network = agent.network
        last_layers = [stream[-1] for stream in (network.value_stream, network.action_stream) if stream]
        for flat in (
            *agent.online.tensors,
            *agent.target.tensors,
            *agent.optimizer.first,
            *agent.optimizer.second,
        ):
            named = network.layout.unpack(flat[row : row + 1])
            for name in (name for layer in last_layers for name in (layer.weight, layer.bias)):
                _by_atom(named[name], mixing).copy_(_mixed(_by_atom(named[name], mixing), mixing))
        # Under dueling, the offsets go to the value stream: the advantages would cancel them.
        for flat in (agent.online.mean, agent.target.mean):
            bias = network.layout.unpack(flat[row : row + 1])[last_layers[0].bias]
            _by_atom(bias, mixing).add_(torch.from_numpy(offsets).to(bias))


def widened(support: np.ndarray, met: np.ndarray, is_pressed: np.ndarray) -> np.ndarray:
    """The support, with headroom at each edge that was outgrown or is pressed. All are [low, high]."""
    needed = np.array([min(support[0], met[0]), max(support[1], met[1])])
    moves = (needed != support) | is_pressed
    wanted: np.ndarray = needed + moves * np.array([-_HEADROOM, _HEADROOM]) * (needed[1] - needed[0])
    return wanted


def logit_map(old_atoms: np.ndarray, new_atoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`old_logits @ mixing + offsets` is about the same distribution, on the new atoms.

    Logits are interpolated where the supports overlap. Atoms beyond the old support start from
    the mean of those, lowered until together they hold under 1% of the mass.
    """
    mixing = np.array([np.interp(new_atoms, old_atoms, one_hot) for one_hot in np.eye(len(old_atoms))])
    distances = np.abs(new_atoms - new_atoms.clip(old_atoms[0], old_atoms[-1]))
    is_beyond = distances > max((new_atoms[1] - new_atoms[0]) / 2, distances.min())
    mixing[:, is_beyond] = mixing[:, ~is_beyond].mean(axis=1, keepdims=True)
    return mixing, is_beyond * -math.log(150 * len(new_atoms))


def _by_atom(weight: Tensor, mixing: np.ndarray) -> Tensor:
    return weight.view(-1, len(mixing))


def _mixed(weight: Tensor, mixing: np.ndarray) -> Tensor:
    return torch.from_numpy(weight.cpu().numpy() @ mixing)
