import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import tensor

from dqn_lab.agent.heads import CategoricalHead, ScalarHead
from dqn_lab.agent.losses import bellman, bootstrap, project
from dqn_lab.agent.network import dueling


def projected(atoms, masses, reward, discount):
    atoms = torch.as_tensor(atoms, dtype=torch.float32)
    return project(bellman(reward, discount, atoms), torch.as_tensor(masses), atoms[0], atoms[-1])


def test_double_differs_from_dqn_by_its_selector():
    online, target = tensor([[1.0, 2.0]]), tensor([[10.0, 4.0]])
    assert bellman(1, 0.5, bootstrap(target, target[..., None])).item() == 6
    assert bellman(1, 0.5, bootstrap(online, target[..., None])).item() == 3


@pytest.mark.parametrize("kind", [np.array, tensor])
def test_dueling_takes_the_mean_over_actions_and_not_over_the_batch(kind):
    advantages = kind([[[1.0, 3.0], [10.0, 30.0]]])[..., None]
    assert dueling(kind([[[0.0], [0.0]]]), advantages)[0, ..., 0].tolist() == [[-1, 1], [-10, 10]]


def test_dueling_is_per_atom():
    advantages = tensor([[[[1.0, 10.0], [3.0, 30.0]]]])
    assert dueling(tensor([[[5.0, 7.0]]]), advantages)[0, 0].tolist() == [[4, -3], [6, 17]]


@pytest.mark.parametrize(
    ("reward", "discount", "expected"),
    [(1, 1, [0, 0.2, 0.8]), (0.5, 0.5, [0, 0.35, 0.65]), (0, 0, [0, 1, 0])],
    ids=["onto an atom", "between atoms", "terminal"],
)
def test_projection(reward, discount, expected):
    assert projected([-1, 0, 1], [0.2, 0.3, 0.5], reward, discount).tolist() == pytest.approx(expected)


def test_projection_survives_rounding_at_the_edge():
    masses = projected(torch.linspace(0, 53, 51), torch.full((51,), 1 / 51), 100, 0.99)
    assert masses.tolist() == pytest.approx([0] * 50 + [1], abs=1e-6)


@given(
    masses=st.lists(st.floats(0, 1, width=32), min_size=2, max_size=20),
    low=st.integers(-50, 50),
    width=st.integers(1, 100),
    reward=st.floats(-100, 100, width=32),
    discount=st.floats(0, 1, width=32),
)
def test_projection_matches_the_definition(masses, low, width, reward, discount):
    atoms, spacing = np.linspace(low, low + width, len(masses), retstep=True)
    expected = [
        sum(
            mass * max(0, 1 - abs(np.clip(reward + discount * source, low, low + width) - atom) / spacing)
            for source, mass in zip(atoms, masses, strict=True)
        )
        for atom in atoms
    ]
    assert projected(atoms, masses, reward, discount).tolist() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("loss", "expected"), [("mse", [9, 0.25]), ("huber", [2.5, 0.125])])
def test_scalar_losses(loss, expected):
    outputs, next_outputs = tensor([[[2.0], [4.5]]]), tensor([[[8.0], [8.0]]])
    assessment = ScalarHead(loss).assess(outputs, next_outputs, tensor([[1.0, 1.0]]), tensor([[0.5, 0.5]]))
    assert assessment.losses.tolist() == [expected]
    assert assessment.errors.tolist() == [[3, 0.5]]


def test_categorical_loss_priority_and_clipped_mass():
    head = CategoricalHead(3, (-1, 1), 1, torch.device("cpu"))
    predicted, following = tensor([[[0.25, 0.25, 0.5]]]).log(), tensor([[[0.2, 0.3, 0.5]]]).log()
    assessment = head.assess(predicted, following, tensor([[1.0]]), tensor([[1.0]]))
    cross_entropy = -(0.2 * np.log(0.25) + 0.8 * np.log(0.5))
    assert assessment.losses.item() == assessment.errors.item() == pytest.approx(cross_entropy)
    statistics = {name: value.item() for name, value in assessment.statistics.items()}
    assert statistics == pytest.approx({"q_mean": 0.25, "clipped_low": 0, "clipped_high": 0.5, "clipped_mass": 0.5})
