import numpy as np
import pytest

from dqn_lab.state import Stateful


def test_what_cannot_be_saved_is_refused_and_not_dropped():
    class Part(Stateful):
        saved = ("items",)
        items = (1, 2)

    with pytest.raises(TypeError, match=r"Part\.items is a tuple"):
        Part().state(0)


def test_a_number_may_be_numpys_or_start_as_none():
    class Part(Stateful):
        saved = ("count",)
        count = None

    used, fresh = Part(), Part()
    used.count = np.int64(3)
    fresh.restore(0, used.state(0))
    assert fresh.count == 3
