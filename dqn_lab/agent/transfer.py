"""Getting the host's arrays to a GPU without waiting for it, and replaying work there as a CUDA graph."""

import gc
from collections.abc import Callable
from contextvars import ContextVar
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

HOST = "cpu"

Source = Callable[[], np.ndarray]
Result = TypeVar("Result")

_REHEARSALS = 3  # eager calls before a capture, in which cuBLAS and cuDNN set themselves up

_recording: ContextVar[Callable[[Source, torch.device], Tensor] | None] = ContextVar("recording", default=None)


def is_host(device: torch.device) -> bool:
    """Whether NumPy shares the device's memory, and can do its work."""
    return device.type == HOST


def sent(source: Source, device: torch.device) -> Tensor:
    """What `source` gives, on the device. A graph asks `source` again before each replay."""
    if is_host(device):
        return torch.from_numpy(source())
    return (_recording.get() or _send)(source, device)


def _send(source: Source, device: torch.device) -> Tensor:
    return _pinned(source(), device).to(device, non_blocking=True, copy=True)


def _pinned(array: np.ndarray, device: torch.device) -> Tensor:
    """torch's allocator keeps pinned memory from reuse until the copy out of it is over."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory() if device.type == "cuda" else tensor


class Graphed(Generic[Result]):
    """`work` as a CUDA graph. It must take all that changes through `sent`, and change nothing on the host itself.

    Each call overwrites the tensors that the last one returned.
    """

    def __init__(self, work: Callable[[], Result], device: torch.device) -> None:
        self._work, self._device, self._calls = work, device, 0
        self._feeds: list[tuple[Source, Tensor]] = []

    def __call__(self) -> Result:
        self._calls += 1
        if self._calls <= _REHEARSALS:
            self._feeds.clear()
            return rehearse(lambda: self._run(self._send_and_keep), self._device)
        if self._calls == _REHEARSALS + 1:
            tensors = (tensor for _, tensor in self._feeds)
            self._replay, self._result = capture(lambda: self._run(lambda *_: next(tensors)), self._device)
        for source, tensor in self._feeds:
            tensor.copy_(_pinned(source(), self._device), non_blocking=True)
        self._replay()
        return self._result

    def _send_and_keep(self, source: Source, device: torch.device) -> Tensor:
        self._feeds.append((source, _send(source, device)))
        return self._feeds[-1][1]

    def _run(self, send: Callable[[Source, torch.device], Tensor]) -> Result:
        token = _recording.set(send)
        try:
            return self._work()
        finally:
            _recording.reset(token)


def rehearse(work: Callable[[], Result], device: torch.device) -> Result:
    """Do the work on a side stream, as a capture later will."""
    torch.cuda.synchronize(device)
    with torch.cuda.stream(torch.cuda.Stream(device)):  # type: ignore[no-untyped-call]
        result = work()
    torch.cuda.synchronize(device)
    return result


def capture(work: Callable[[], Result], device: torch.device) -> tuple[Callable[[], None], Result]:
    """Record the work without doing it. The result's tensors are filled by each replay."""
    gc.collect()  # an earlier pack's graph that was freed during the capture would spoil it
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
    with torch.cuda.device(device), torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
        result = work()
    return graph.replay, result
