import platform

import numpy as np
import psutil
import pytest

from dqn_lab.pacing import Pacer


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators leave no such holes")
def test_training_gives_back_the_holes_in_the_heap(train, monkeypatch):
    train("")
    blocks = [np.ones(100_000, np.uint8) for _ in range(4000)]
    del blocks[::2]
    before = psutil.Process().memory_info().rss
    monkeypatch.setattr(Pacer, "is_due", lambda _: True)
    train("")
    assert before - psutil.Process().memory_info().rss > 100e6
