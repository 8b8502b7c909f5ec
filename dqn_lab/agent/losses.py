"""The mathematics of the targets and losses, as pure functions. Leading axes are [seed, batch]."""

import torch
from torch import Tensor
from torch.nn.functional import huber_loss

from dqn_lab.config.schema import MunchausenConfig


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


def midpoints(count: int, device: torch.device) -> Tensor:
    """The middles of `count` equal shares of [0, 1]."""
    return (torch.arange(count, device=device) + 0.5) / count


def quantile_loss(estimates: Tensor, fractions: Tensor, targets: Tensor, kappa: float) -> Tensor:
    """The quantile Huber loss: summed over estimates [..., n] at `fractions`, averaged over targets [..., m]."""
    with torch.no_grad():
        errors = targets[..., None, :] - estimates[..., None]  # [..., n, m]
        # τ where the target is above the estimate, and 1 − τ where it is below.
        weights = errors.sign_().mul_(fractions[..., None] - 0.5).add_(0.5)
    pairs = estimates[..., None].expand_as(weights), targets[..., None, :].expand_as(weights)
    losses = huber_loss(*pairs, reduction="none", delta=kappa)
    return (weights * losses).flatten(-2).sum(-1) / (targets.shape[-1] * kappa)


def munchausen(
    rewards: Tensor, discounts: Tensor, actions: Tensor, values: Tensor, next_values: Tensor, soft: MunchausenConfig
) -> tuple[Tensor, Tensor]:
    """The rewards with Munchausen's bonus and the next state's entropy added, and the next state's soft policy.

    `values` and `next_values` are [..., action].
    """
    log_policy, next_log_policy = ((each / soft.temperature).log_softmax(-1) for each in (values, next_values))
    bonus = (soft.temperature * log_policy.gather(-1, actions[..., None]).squeeze(-1)).clamp(soft.floor, 0)
    next_policy = (next_values / soft.temperature).softmax(-1)
    entropy = -(next_policy * next_log_policy).sum(-1)
    return rewards + soft.scale * bonus + discounts * (soft.temperature * entropy), next_policy
