"""Seconds and memory of `dqn-lab compare`, figures included, on one core. See docs/comparing.md."""

import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

from rich import box
from rich.console import Console
from rich.table import Table

sys.path.append(str(Path(__file__).parents[2] / "tests"))

from analysis.invented import invent_sweep

# Each multiplies 8 variants. A run has 100 lines of metrics, 10 of them with an evaluation.
STUDIES = {
    "2 tasks, 10 seeds": {},
    "2 tasks, 100 seeds": {"seeds": 100},
    "20 tasks, 10 seeds": {"envs": [f"Task{number}-v0" for number in range(20)]},
    "10 rates, 2 tasks, 10 seeds": {"lines": [f"train.lr={1e-5 * 2**power:g}" for power in range(10)]},
}


def measure(study: str) -> tuple[float, float]:
    """The whole command's seconds, and its peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "dqn_lab", "compare", study], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("dqn-lab compare failed.")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # children inherit the one core

    table = Table("8 variants ×", "Runs", "Seconds", "Range", "Peak MB", box=box.MARKDOWN)
    for name, shape in STUDIES.items():
        with tempfile.TemporaryDirectory() as study:
            invent_sweep(study, **shape)
            runs = len(list(Path(study).rglob("run.json")))
            seconds, memory = zip(*(measure(study) for _ in range(repeats)), strict=True)
        spread = f"{min(seconds):.1f}–{max(seconds):.1f}"
        table.add_row(name, f"{runs:,}", f"{median(seconds):.1f}", spread, f"{max(memory):,.0f}")
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
