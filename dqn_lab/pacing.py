"""Chores that recur, spaced by what they cost."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event


class Pacer:
    """Due every so many seconds (never, if `None`), or more rarely if the chore would take over `share` of the time."""

    def __init__(self, every: float | None, share: float) -> None:
        self._every, self._share = math.inf if every is None else every, share
        self.due_at = time.monotonic() + self._every

    def is_due(self) -> bool:
        return time.monotonic() >= self.due_at

    @contextmanager
    def doing(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        ended = time.monotonic()
        self.due_at = ended + max(self._every, (ended - started) / self._share)


def polls(until: Event, *, every: float) -> Iterator[None]:
    """A loop for a thread that watches run folders, however many there are, on 5% of a core."""
    pause = every
    while not until.wait(pause):
        started = time.thread_time()
        yield
        pause = max(every, min(20 * (time.thread_time() - started), 10 * every))
