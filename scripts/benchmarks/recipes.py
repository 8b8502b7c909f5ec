"""How often `algo=fast` solves the classic tasks, and its CPU time beside the Zoo's recipes. See docs/results.md."""

import os
import resource
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import NamedTuple

import numpy as np
from installing import peer_python
from rich import box
from rich.console import Console
from rich.table import Table

from dqn_lab.analysis.estimates import iqm
from dqn_lab.runs.folder import find_runs

PACK = 10  # seeds
ZOO_EPISODES = 30


class Task(NamedTuple):
    id: str
    solved_at: float


TASKS = {
    "cartpole": Task("CartPole-v1", 475),
    "acrobot": Task("Acrobot-v1", -100),
    "mountaincar": Task("MountainCar-v0", -110),
    "lunarlander": Task("LunarLander-v3", 200),
}


class Outcome(NamedTuple):
    returns: list[float]  # of each seed's final policy
    cpu_seconds: float  # a seed


def run_timed(command: list[str | Path]) -> tuple[str, float]:
    """The command's output, and the CPU seconds of its whole process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def train_ours(env: str, seeds: range, *overrides: str) -> Outcome:
    """One command for each pack."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "dqn_lab", "train", "algo=fast", f"env={env}", f"out={out}", *overrides]
        packs = [",".join(map(str, seeds[first : first + PACK])) for first in range(0, len(seeds), PACK)]
        seconds = sum(run_timed([*command, "device=cpu", "wandb.mode=disabled", f"seed=[{pack}]"])[1] for pack in packs)
        returns = [run.record().eval_return for run in find_runs(Path(out))]
    return Outcome([-np.inf if each is None else each for each in returns], seconds / len(seeds))


def train_zoo(task: Task, seeds: range) -> Outcome:
    command: list[str | Path] = [peer_python("SB3"), Path(__file__).parent / "peers" / "train_zoo.py", task.id]
    outputs, seconds = zip(*(run_timed([*command, str(seed), str(ZOO_EPISODES)]) for seed in seeds), strict=True)
    return Outcome([float(output.split()[-1]) for output in outputs], sum(seconds) / len(seeds))


def cells(outcome: Outcome, task: Task) -> list[str]:
    returns = np.array(outcome.returns)
    solved = f"{(returns >= task.solved_at).sum()} of {len(returns)}"
    return [solved, f"{iqm(returns):.1f}", f"{returns.min():.1f}", f"{outcome.cpu_seconds:.2f}"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("envs", nargs="*", help=f"any of {', '.join(TASKS)}; all by default")
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--zoo-seeds", type=int, default=1, help="0 leaves the Zoo out")
    arguments = parser.parse_args()
    if unknown := [env for env in arguments.envs if env not in TASKS]:
        parser.error(f"{unknown[0]} is none of {', '.join(TASKS)}")
    if arguments.seeds < 1:
        parser.error("--seeds must be at least 1")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # children inherit the one core

    first = arguments.first_seed
    table = Table("Task", "Recipe", "Solved", "IQM", "Worst", "CPU s a seed", "Zoo ÷ ours", box=box.MARKDOWN)
    for env in arguments.envs or TASKS:
        task = TASKS[env]
        train_ours(env, range(1), "train.steps=10000", "eval.episodes=1")  # Numba compiles once for an install
        ours = train_ours(env, range(first, first + arguments.seeds))
        print(task.id, *(f"{each:.1f}" for each in ours.returns), file=sys.stderr)
        table.add_row(task.id, "fast", *cells(ours, task))
        if arguments.zoo_seeds > 0:
            zoo = train_zoo(task, range(first, first + arguments.zoo_seeds))
            table.add_row(task.id, "Zoo", *cells(zoo, task), f"{zoo.cpu_seconds / ours.cpu_seconds:.1f}")
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
