"""What a sweep gains from a second core, and what sweeping, checking and checkpoints cost. See docs/speed.md."""

import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dqn_lab.runs.folder import find_runs

VARIANTS = ["rainbow", "c51", "noisy", "per", "dueling", "double", "nstep", "dqn"]


def train(line: str, out: Path, cores: list[int]) -> None:
    command = ["taskset", "--cpu-list", ",".join(map(str, cores)), sys.executable, "-m", "dqn_lab", "train"]
    subprocess.run(
        [*command, "env=cartpole", "device=cpu", *line.split(), f"out={out}"], check=True, capture_output=True
    )


def timed(line: str, out: Path, cores: list[int]) -> float:
    started = time.perf_counter()
    train(line, out, cores)
    return time.perf_counter() - started


def by_hand(packs: list[str], out: Path, cores: list[int]) -> float:
    """The packs as separate commands, two at a time and the longest first."""
    started = time.perf_counter()
    with ThreadPoolExecutor(len(cores)) as pool:
        list(pool.map(lambda line: train(line, out, cores), packs))
    return time.perf_counter() - started


def packs_in(study: Path, shared: str) -> list[str]:
    found = {(run.path.parent.name.partition("-")[0], run.record().pack) for run in find_runs(study)}
    ordered = sorted(found, key=lambda pack: VARIANTS.index(pack[0]))
    return [f"{shared} algo={algo} seed=[{','.join(map(str, seeds))}]" for algo, seeds in ordered]


def checkpoint_share(study: Path) -> float:
    timings = find_runs(study)[0].record().timings
    return timings["checkpoint"] / timings["total"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=60_000)
    shared = f"train.steps={parser.parse_args().steps} wandb.mode=offline launch.compare=false"
    cores, ten_seeds = sorted(os.sched_getaffinity(0))[:2], "seed=[0,1,2,3,4,5,6,7,8,9]"
    with tempfile.TemporaryDirectory() as scratch:
        home, sweep = Path(scratch), f"-m {shared} algo={','.join(VARIANTS)} seed=range(10)"
        train("algo=rainbow algo.v_min=null algo.v_max=null train.steps=2000", home / "compiled", cores)

        rates = ",".join(str(0.001 + step / 1e5) for step in range(25))
        checking = timed(f"-m algo=dqn,per,c51,rainbow train.lr={rates} seed=range(10) --dry-run", home, cores)
        print(f"Checking 1,000 runs of 100 configs: {checking:.1f} s", flush=True)

        one, two = timed(sweep, home / "one", cores[:1]), timed(sweep, home / "two", cores)
        hand = by_hand(packs_in(home / "two", shared), home / "hand", cores)
        print(f"8 variants × 10 seeds: {one:.0f} s on one core, {two:.0f} s on two, {hand:.0f} s by hand on two")
        print(f"Two cores are {one / two:.2f}× as fast; the sweep takes {two / hand:.2f}× the time by hand", flush=True)

        train(f"{shared} algo=per {ten_seeds} checkpoint.every_seconds=0", home / "saving", cores[:1])
        print(f"Checkpoints, as often as they are allowed: {checkpoint_share(home / 'saving'):.2%} of the run")


if __name__ == "__main__":
    main()
