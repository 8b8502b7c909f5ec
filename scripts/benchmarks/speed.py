"""Environment steps a second on one core, beside the peers, on equal work. See docs/speed.md."""

import json
import os
import subprocess
import sys
import tempfile
import time
import venv
from argparse import ArgumentParser
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import median

from rich import box
from rich.console import Console
from rich.table import Table

from dqn_lab.runs.folder import find_runs

HERE = Path(__file__).parent
ROOT = HERE.parent.parent

PEERS = {
    "SB3": ["stable-baselines3==2.9.2"],
    "Tianshou": ["tianshou==2.1.0"],
    "Rejax": ["rejax==0.1.3", "gymnax==0.0.9"],
}


@dataclass(frozen=True)
class Workload:
    peers: tuple[str, ...]
    algo: str
    hidden: tuple[int, ...]
    batch_size: int
    every: int
    num_envs: int
    capacity: int
    target_every: int
    seeds: int
    timed_steps: int
    warmup: int = 1000
    untimed_steps: int = 2000  # the warm-up, compiling, and the start of our W&B process on the same core


SINGLE = Workload(
    ("SB3",), "dqn", (120, 84), 128, 10, 1, 10_000, 500, seeds=1, timed_steps=50_000, untimed_steps=40_000
)
WORKLOADS = {
    "single": SINGLE,
    "light": replace(SINGLE, peers=("SB3", "Rejax"), num_envs=10, seeds=10, timed_steps=30_000, untimed_steps=15_000),
    "wide": Workload(("SB3", "Rejax"), "dqn", (256, 256), 64, 2, 2, 100_000, 256, seeds=10, timed_steps=4000),
    "rainbow": Workload(("Tianshou",), "rainbow", (128, 128), 64, 4, 4, 50_000, 500, seeds=10, timed_steps=8000),
}


@dataclass(frozen=True)
class Timing:
    seeds: int
    steps: int  # for each seed, like the updates
    updates: int
    seconds: float


def time_ours(work: Workload) -> Timing:
    """Through the real command, with its default logging and W&B recording offline."""
    with tempfile.TemporaryDirectory() as out:
        overrides = (
            f"env=cartpole algo={work.algo} network.hidden={_list(work.hidden)} seed={_list(range(work.seeds))} "
            f"train.batch_size={work.batch_size} train.every={work.every} env.num_envs={work.num_envs} "
            f"buffer.capacity={work.capacity} train.target_every={work.target_every} train.warmup={work.warmup} "
            f"train.steps={work.untimed_steps + work.timed_steps} network.layer_norm=false train.tau=1 "
            "eval.every=0 eval.episodes=1 device=cpu wandb.mode=offline"
        )
        _run([sys.executable, "-m", "dqn_lab", "train", *overrides.split(), f"out={out}"])
        lines = {line["step"]: line for line in find_runs(Path(out))[-1].metrics()}
    first, last = lines[work.untimed_steps], lines[max(lines)]
    spans = (last[key] - first[key] for key in ("step", "train/updates", "time/elapsed"))
    return Timing(work.seeds, *spans)


def time_peer(name: str, work: Workload) -> Timing:
    home = ROOT / ".peers" / name.lower()
    python = home / "bin" / "python"
    if not (home / "installed").exists():
        venv.create(home, with_pip=True)
        torch_pin = [line for line in (ROOT / "constraints.txt").read_text().split() if line.startswith("torch==")]
        packages = PEERS[name] + (torch_pin if name != "Rejax" else [])
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        (home / "installed").touch()
    output = _run([python, HERE / "peers" / f"time_{name.lower()}.py", json.dumps(asdict(work))])
    return Timing(**json.loads(output.splitlines()[-1]))


def measure(system: str, work: Workload) -> tuple[float, float]:
    """Steps a second, summed over seeds, and the seconds that the process spent outside the timed part."""
    started = time.perf_counter()
    timing = time_ours(work) if system == "dqn_lab" else time_peer(system, work)
    if (timing.steps, timing.updates) != (work.timed_steps, work.timed_steps // work.every):
        raise SystemExit(f"{system} did unequal work: {timing}")
    return timing.seeds * timing.steps / timing.seconds, time.perf_counter() - started - timing.seconds


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"any of {', '.join(WORKLOADS)}; all by default")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # children inherit the one core

    table = Table("Workload", "System", "Steps/s", "Range", "Ours ÷ theirs", "Untimed s", box=box.MARKDOWN)
    for name in arguments.workloads or WORKLOADS:
        systems = ("dqn_lab", *WORKLOADS[name].peers)
        # The systems take turns, so that a drift in the machine's speed meets them all.
        rounds = [[measure(system, WORKLOADS[name]) for system in systems] for _ in range(arguments.repeats)]
        ours = median(results[0][0] for results in rounds)
        for system, results in zip(systems, zip(*rounds, strict=True), strict=True):
            speeds, untimed = zip(*results, strict=True)
            ratio = "" if system == "dqn_lab" else f"{ours / median(speeds):.2f}"
            spread = f"{min(speeds):,.0f}–{max(speeds):,.0f}"
            table.add_row(name, system, f"{median(speeds):,.0f}", spread, ratio, f"{median(untimed):.1f}")
    Console(width=120).print(table)


def _list(values: range | tuple[int, ...]) -> str:
    return f"[{','.join(map(str, values))}]"


def _run(command: list[str | Path]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


if __name__ == "__main__":
    main()
