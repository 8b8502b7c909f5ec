"""Environment steps a second on one core, beside the peers, on equal work. See docs/speed.md."""

import os
import timeit
from argparse import ArgumentParser

import torch
from racing import race
from rich import box
from rich.console import Console
from rich.table import Table
from threadpoolctl import threadpool_limits
from workloads import ATARI, LIGHT, MINATAR, RAINBOW, SINGLE, WIDE, Workload

from dqn_lab.agent.products import has_bf16, product
from dqn_lab.config.compose import composing, configs_from
from dqn_lab.envs.making import inspect_task
from dqn_lab.training.machine import footprint

BF16, GYMNASIUM = "train.precision=bf16", "env.dynamics=gymnasium"

# The work, what we run besides our defaults, and the peers.
RACES = {
    "single": (SINGLE, [GYMNASIUM], ["SB3"]),
    "light": (LIGHT, [BF16, GYMNASIUM], ["SB3", "Rejax"]),
    "wide": (WIDE, [BF16, GYMNASIUM], ["SB3", "Rejax"]),
    "rainbow": (RAINBOW, [GYMNASIUM], ["Tianshou"]),
    "minatar": (MINATAR, [], ["SB3"]),
    "atari": (ATARI, [BF16], ["SB3"]),
}
FIRST_CONVOLUTIONS = {"minatar": 8 * 8 * 16 * 3 * 3 * 4, "atari": 20 * 20 * 32 * 8 * 8 * 4}  # multiplications


def peak_multiplications() -> float:
    """A second, in float32: the best that this core does on a product that stays in its cache."""
    left, right = torch.rand(1, 480, 128).numpy(), torch.rand(1, 128, 128).numpy()
    with threadpool_limits(1):
        seconds = min(timeit.repeat(lambda: product(left, right), number=20, repeat=200)) / 20
    return left.size * right.shape[2] / seconds


def multiplications_a_step(work: Workload) -> float:
    """An update is a forward pass of each network, one more under Double, and two passes' worth going back."""
    with composing(work.overrides) as composed:
        config = configs_from(composed)[0]
    task = inspect_task(config.env)
    one_item = footprint(config, task).multiplications / work.batch_size
    first_layer = FIRST_CONVOLUTIONS.get(work.env, task.features * work.hidden[0])  # its inputs need no gradient
    return one_item + ((4 + config.algo.double) * one_item - first_layer) * work.batch_size / work.every


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(RACES)}; all by default")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(RACES):
        parser.error(f"no workload is called {unknown.pop()}")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # children inherit the one core

    peak = peak_multiplications()
    columns = "Workload", "System", "Steps/s", "Range", "Untimed s", "Ours ÷ theirs", "Time ÷ floor"
    table = Table(*columns, box=box.MARKDOWN, caption=f"The floor is at {2 * peak / 1e9:.0f} GFLOP/s.")
    for name in arguments.workloads or RACES:
        work, others, peers = RACES[name]
        ours = ["", *(line for line in others if line != BF16 or has_bf16())]
        speeds, fastest = race(work, ours, peers, arguments.repeats), peak / multiplications_a_step(work)
        for system, speed in speeds.items():
            ratios = [f"{speed.median / speeds[peer].median:.2f}× {peer}" for peer in peers if system in ours]
            floor = "" if system == BF16 else f"{fastest / speed.median:.1f}"
            table.add_row(name * (not system), system or "dqn_lab", *speed.cells, ", ".join(ratios), floor)
    Console(width=140).print(table)


if __name__ == "__main__":
    main()
