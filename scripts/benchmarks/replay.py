"""Replay's memory and the time of a draw, for Atari-sized frames, at two sizes. See docs/speed.md."""

import multiprocessing
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from dqn_lab.config.compose import composing, configs_from
from dqn_lab.envs.outcome import Outcome
from dqn_lab.replay.samplers import Sampler, make_sampler
from dqn_lab.replay.storage import Storage
from dqn_lab.runs.checkpoints import read_checkpoint, write_checkpoint
from dqn_lab.runs.folder import Run

LANES, STACK, FRAME = 500, 4, 84 * 84


def filled(kind: str, size: int) -> tuple[Storage, Sampler]:
    with composing(["env=atari", f"buffer={kind}", f"buffer.capacity={size}", "algo.n_step=1"]) as composed:
        sampler = make_sampler(configs_from(composed)[0])
    observations, zeros = np.ones((1, LANES, STACK * FRAME), np.uint8), np.zeros((1, LANES), np.int64)
    storage = Storage(observations, capacity=size, n_step=3, gamma=0.99, stack=STACK)
    source = np.random.default_rng(0)
    while storage.count < size:
        storage.add(zeros, Outcome(observations, zeros.astype(np.float32), zeros.astype(np.int8), []))
        sampler.added(*storage.newest())
        sampler.learned(zeros + np.arange(storage.count - LANES, storage.count), source.random((1, LANES), np.float32))
    return storage, sampler


def private_memory() -> int:
    """Pages that are mapped from a file do not count: the system drops them when it needs room."""
    memory = psutil.Process().memory_info()
    return memory.rss - memory.shared


def measure(kind: str, size: int) -> str:
    warm, _ = filled(kind, 2 * LANES)
    warm.gather(np.zeros((1, 32), np.int64))
    before = private_memory()
    storage, sampler = filled(kind, size)
    held = private_memory() - before
    errors = np.random.default_rng(1).random((1, 32), np.float32)

    def draw() -> np.ndarray:
        slots = sampler.draw(size, 0.5).slots
        sampler.learned(slots, errors)
        return slots

    drawing, with_frames = (
        min(timeit.repeat(call, number=500, repeat=3)) / 500 for call in (draw, lambda: storage.gather(draw()))
    )
    row = f"| {kind} | {size:,} | {held / 1e9:.2f} | {drawing * 1e6:.0f} | {with_frames * 1e6:.0f} |"
    if kind != "prioritized":
        return f"{row} | |"
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        run, started = Run(Path(folder)), time.perf_counter()
        run.metrics_path.touch()
        write_checkpoint(run, 1, storage.state(0))
        seconds = time.perf_counter() - started
        state = read_checkpoint(run, 1)
        storage.restore(0, state)
        return f"{row} {seconds:.1f} | {(private_memory() - before - held) / 1e9:.2f} |"


def main() -> None:
    print("| Sampler | Transitions | GB | Draw, µs | With frames, µs | Checkpoint, s | More GB to restore |")
    print("|---" * 7 + "|")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh_process:
        for kind in ("uniform", "prioritized", "rank"):
            for size in (100_000, 1_000_000):
                print(fresh_process.submit(measure, kind, size).result(), flush=True)


if __name__ == "__main__":
    main()
