"""Everything else that users wait for, on one core and on settings that nothing was tuned to. See docs/speed.md."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

import dqn_lab

BASE = (
    "env.id=Acrobot-v1 device=cpu network.hidden=[96,96] train.batch_size=48 train.every=4 env.num_envs=4 "
    "train.warmup=200 algo.epsilon.steps=200 eval.every=0 eval.episodes=1 eval.max_steps=1 wandb.mode=disabled"
)
VARIANTS = [
    *(f"algo={name}" for name in ("double", "dueling", "noisy", "per", "c51", "qrdqn", "iqn", "munchausen", "rainbow")),
    "buffer=rank",
    "network.layer_norm=true",
    "network.hidden=[32]",
    "network.hidden=[512,512]",
    "train.batch_size=512",
    "env.dynamics=gymnasium",
]
PACKS = (1, 3, 10, 30, 100)

Row = tuple[str, str]


def seeds(count: int) -> str:
    return f"seed=[{','.join(map(str, range(count)))}]"


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of a few tries."""
    spans = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        spans.append(time.perf_counter() - started)
    return min(spans)


def command(line: str, *, status: int = 0, **environment: str) -> float:
    """Run it, and return its peak memory in MB."""
    process = subprocess.Popen(
        [sys.executable, "-m", "dqn_lab", *line.split()],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
    )
    _, ending, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ending) != status:
        raise SystemExit(f"dqn-lab {line} did not end with status {status}")
    return usage.ru_maxrss / 1024


def microseconds_an_update(line: str, count: int, updates: int) -> float:
    """For each seed, with its four steps. The first half of the run is left out, and the final evaluation."""
    overrides = f"{BASE} {line} {seeds(count)} train.steps={8 * updates + 404} log.every={4 * updates + 200}"
    run = dqn_lab.train(*overrides.split())[-1]
    (first, last, _), pack = run.metrics(), run.record().pack  # many seeds train as several packs
    spent, made = (last[key] - first[key] for key in ("time/elapsed", "train/updates"))
    return spent / made / len(pack) * 1e6


def starting() -> Iterator[Row]:
    one_update = f"train {BASE} train.steps=204"
    for name, work in {
        "dqn-lab --help": partial(command, "--help"),
        "dqn-lab train --help": partial(command, "train --help"),
        "a misspelt setting": partial(command, "train train.stepz=1", status=2),
        "a network that the task cannot take": partial(command, "train network=nature", status=2),
        "a whole run of one update": partial(command, one_update),
    }.items():
        yield name, f"{seconds(work):.2f} s"
    uncompiled = partial(command, one_update, NUMBA_CACHE_DIR=str(Path("empty").absolute()))
    yield "the same, first after an install", f"{seconds(uncompiled, 1):.2f} s"


def memory() -> Iterator[Row]:
    small = f"train {BASE} algo=per env.num_envs=16 train.every=32 buffer.capacity=20000 eval.every=20000 {seeds(3)}"
    peaks = (command(f"{small} train.steps={steps}") for steps in (50_000, 500_000))
    yield "peak memory over 50,000 steps, and over 500,000", "{:.0f} and {:.0f} MB".format(*peaks)
    leaky = f"train {BASE} env.id=LunarLander-v3 algo=qrdqn buffer.capacity=1000 {seeds(10)}"
    peaks = (command(f"{leaky} train.steps={steps}") for steps in (2000, 20_000))
    yield "the same for qrdqn on LunarLander, over 2,000 and 20,000", "{:.0f} and {:.0f} MB".format(*peaks)


def updating() -> Iterator[Row]:
    for line in ("algo=dqn", *VARIANTS):
        yield f"an update of {line}", f"{microseconds_an_update(line, 10, 200):,.0f} µs"
    for algo in ("dqn", "rainbow"):
        costs = [microseconds_an_update(f"algo={algo}", count, 100 + 1000 // count) for count in PACKS]
        yield f"{algo}, with {', '.join(map(str, PACKS))} seeds", f"{', '.join(f'{cost:,.0f}' for cost in costs)} µs"


def around_training() -> Iterator[Row]:
    run = f"train {BASE} {seeds(10)} train.steps=30000"
    for name, line in {
        "10 seeds of 30,000 steps": "",
        "the same, with W&B offline": "wandb.mode=offline",
        "the same, with 3 evaluations of 20 episodes": "eval.every=10000 eval.episodes=20 eval.max_steps=500",
        "the same, checkpointing as often as allowed": "checkpoint.every_seconds=0 checkpoint.keep=true out=kept",
    }.items():
        yield name, f"{seconds(partial(command, f'{run} {line}'), 1):.1f} s"
    yield "comparing them", f"{seconds(partial(command, 'compare kept'), 1):.1f} s"
    yield "load_study", f"{seconds(partial(dqn_lab.load_study, 'kept')) * 1e3:.0f} ms"
    load = partial(dqn_lab.load_policy, next(Path("kept").glob("*/*/seed-0")))
    yield "load_policy", f"{seconds(load) * 1e3:.0f} ms"
    acting = (seconds(partial(load(), np.zeros(shape, np.float32)), 200) * 1e6 for shape in (6, (1000, 6)))
    yield "a policy's call on 1 observation, and on 1,000", "{:.0f} and {:.0f} µs".format(*acting)
    yield "resuming them for one update", f"{seconds(partial(command, 'resume kept train.steps=30004'), 1):.1f} s"


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    table = Table("Measure", "Figure", box=box.MARKDOWN)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # Memory goes before this process imports torch: a child's peak is never below its parent's size.
        for row in (*starting(), *memory(), *around_training(), *updating()):
            table.add_row(*row)
    Console(width=120, markup=False).print(table)


if __name__ == "__main__":
    main()
