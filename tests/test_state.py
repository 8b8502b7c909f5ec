import pytest

from dqn_lab.state import Stateful


def test_what_cannot_be_saved_is_refused_and_not_dropped():
    class Part(Stateful):
        saved = ("items",)
        items = (1, 2)

    with pytest.raises(TypeError, match=r"Part\.items is a tuple"):
        Part().state(0)
