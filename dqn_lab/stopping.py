"""Ctrl-C and SIGTERM: the first asks for a checkpoint, and a second leaves at once."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker

_ONE_PRESS_SECONDS = 0.05  # `timeout` and some shells signal both a process and its group

# Slurm's warning, through submitit, that a job is about to lose its node.
WARNINGS = [signal.SIGUSR2] if hasattr(signal, "SIGUSR2") else []


class Stopped(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


class Hurried(Stopped):
    """A second signal: there is to be no more waiting."""


def raise_stopped(signal_number: int, _frame: object) -> None:
    raise Stopped(signal_number)


@contextmanager
def deferred_signals() -> Iterator[threading.Event]:
    """Inside, a signal only sets the event. It takes its usual course once the block is over."""
    stop = threading.Event()
    if threading.current_thread() is not threading.main_thread():  # only that one may handle signals
        yield stop
        return
    received: dict[int, float] = {}

    def handle(number: int, _frame: object) -> None:
        earlier = [at for other, at in received.items() if other not in WARNINGS]
        if number not in WARNINGS and earlier and time.monotonic() - min(earlier) > _ONE_PRESS_SECONDS:
            raise Hurried(number)
        received.setdefault(number, time.monotonic())
        stop.set()

    usual = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM, *WARNINGS)}
    try:
        yield stop
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    for deferred in received:
        signal.raise_signal(deferred)


@contextmanager
def sheltering_children() -> Iterator[None]:
    """Processes that start inside never get Ctrl-C, not even while they import. Their parent passes the word."""
    if sys.platform == "win32":  # it has no signal mask
        yield
        return
    resource_tracker.ensure_running()  # starting it would clear the mask
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, *WARNINGS])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)
