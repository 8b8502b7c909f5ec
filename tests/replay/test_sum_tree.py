import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dqn_lab.replay.sum_tree import SumTree


def tree_of(leaves):
    tree = SumTree(1, len(leaves))
    put(tree, range(len(leaves)), leaves)
    return tree


def put(tree, indices, values):
    tree.set(np.array([indices], np.int64), np.array([values], float))


def find(tree, masses):
    return tree.find(np.array([masses], float))[0].tolist()


def test_finds_the_leaf_under_a_mass():
    tree = tree_of([31, 13, 14, 8])
    assert tree.totals[0] == 66
    assert find(tree, [25, 31, 44, 65.9]) == [0, 1, 2, 3]


def test_never_finds_an_empty_leaf():
    assert find(tree_of([0, 1, 1, 0]), [0, 2]) == [1, 2]


def test_does_not_drift():
    tree = tree_of([1, 1, 1, 1])
    put(tree, [0], [1e17])
    put(tree, [0], [1])
    assert tree.totals[0] == 4


def test_counts_a_repeated_index_once():
    tree = tree_of([1, 1, 1, 1])
    put(tree, [2, 2], [5, 5])
    assert tree.totals[0] == 8


def test_keeps_out_what_is_not_finite():
    tree = tree_of([2, 2, 2])
    put(tree, [0, 1, 2], [1, np.nan, np.inf])
    assert tree.leaves[0].tolist() == [1, 2, 2]
    assert tree.totals[0] == 5


@given(st.data(), st.integers(1, 40))
def test_matches_a_cumulative_sum(data, capacity):
    tree, naive = SumTree(2, capacity), np.zeros((2, capacity))
    one_each = st.tuples(*[st.tuples(st.integers(0, capacity - 1), st.integers(0, 50))] * 2)
    for writes in data.draw(st.lists(st.lists(one_each, min_size=1, max_size=6), max_size=8)):
        indices, values = np.array(writes).transpose(2, 1, 0).copy()
        tree.set(indices, values.astype(float))
        for row in range(2):
            for index, value in zip(indices[row], values[row], strict=True):
                naive[row, index] = value
    assert tree.totals.tolist() == naive.sum(1).tolist()
    masses = np.linspace(0, 0.999, 50) * tree.totals[:, None]
    for row in np.flatnonzero(tree.totals):
        assert tree.find(masses)[row].tolist() == np.searchsorted(naive[row].cumsum(), masses[row], "right").tolist()
