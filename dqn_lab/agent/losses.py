"""The mathematics of the targets and losses, as pure functions. Leading axes are [seed, batch]."""

import torch
from torch import Tensor


def take_action(outputs: Tensor, actions: Tensor) -> Tensor:
    """[..., action, width] and [...] to [..., width]."""
    index = actions.view(*actions.shape, 1, 1).expand(*actions.shape, 1, outputs.shape[-1])
    return outputs.gather(-2, index).squeeze(-2)


def bootstrap(selector: Tensor, evaluator: Tensor) -> Tensor:
    """The evaluator's outputs [..., action, width] for the selector's [..., action] best action.

    DQN takes both from the target network. Double DQN takes the selector from the online one.
    """
    return take_action(evaluator, selector.max(-1).indices)  # several times quicker than argmax


def bellman(rewards: Tensor, discounts: Tensor, next_values: Tensor) -> Tensor:
    """r + γ·v. The discount is γ to the number of rewards summed, and 0 after a termination."""
    return rewards + discounts * next_values


def project(locations: Tensor, masses: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """Share each mass between the two nearest of as many evenly spaced atoms from `low` to `high`.

    `locations` and `masses` are [..., atom]. What lies outside goes to the edge.
    """
    last = masses.shape[-1] - 1
    positions = ((locations - low) * (last / (high - low))).clamp_(0, last)
    # Capped one short of the end, a mass exactly on an atom needs no case of its own.
    below = positions.long().clamp_(0, last - 1)
    upper_masses = masses * (positions - below)
    projected = torch.zeros_like(masses).scatter_add_(-1, below, masses - upper_masses)
    projected[..., 1:].scatter_add_(-1, below, upper_masses)
    return projected
