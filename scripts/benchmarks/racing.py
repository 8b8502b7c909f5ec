"""Timing dqn_lab and its peers in turns, on equal work."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median

from installing import peer_python
from workloads import Workload

from dqn_lab.runs.folder import find_runs


@dataclass(frozen=True)
class Timing:
    seeds: int
    steps: int  # for each seed, like the updates
    updates: int
    seconds: float


@dataclass(frozen=True)
class Speed:
    rounds: list[float]  # steps a second, summed over seeds
    untimed: float  # the median of the seconds that the process spent outside the timed part

    @property
    def median(self) -> float:
        return median(self.rounds)

    @property
    def cells(self) -> tuple[str, str, str]:
        return f"{self.median:,.0f}", f"{min(self.rounds):,.0f}–{max(self.rounds):,.0f}", f"{self.untimed:.1f}"


def race(work: Workload, ours: Sequence[str], peers: Sequence[str], repeats: int) -> dict[str, Speed]:
    """By system: a line of overrides for each of ours, and a name for each peer."""
    pythons = {name: peer_python(name) for name in peers}
    results: dict[str, list[tuple[float, float]]] = {system: [] for system in (*ours, *peers)}
    for _ in range(repeats):  # the systems take turns, so that a drift in the machine's speed meets them all
        for system, rounds in results.items():
            started = time.perf_counter()
            timing = _time_peer(system, pythons[system], work) if system in peers else _time_ours(work, system)
            if (timing.steps, timing.updates) != (work.timed_steps, work.timed_steps // work.every):
                raise SystemExit(f"{system or 'dqn_lab'} did unequal work: {timing}")
            untimed = time.perf_counter() - started - timing.seconds
            rounds.append((timing.seeds * timing.steps / timing.seconds, untimed))
    return {
        system: Speed([speed for speed, _ in rounds], median(untimed for _, untimed in rounds))
        for system, rounds in results.items()
    }


def _time_ours(work: Workload, line: str) -> Timing:
    """Through the real command, with its logging on and W&B recording offline."""
    # ε has ended its fall before the timed part, as the peers' has: a random action needs no forward pass.
    overrides = [*work.overrides, *line.split(), f"algo.epsilon.steps={work.warmup}", "wandb.mode=offline"]
    with tempfile.TemporaryDirectory() as out:
        _run([sys.executable, "-m", "dqn_lab", "train", *overrides, f"out={out}"])
        runs = find_runs(Path(out))
        lines, pack = {line["step"]: line for line in runs[-1].metrics()}, runs[-1].record().sittings[0].pack
    first, last = lines[work.untimed_steps], lines[work.untimed_steps + work.timed_steps]
    return Timing(len(pack), *(last[key] - first[key] for key in ("step", "train/updates", "time/elapsed")))


def _time_peer(name: str, python: Path, work: Workload) -> Timing:
    script = Path(__file__).parent / "peers" / f"time_{name.partition('-')[0].lower()}.py"
    return Timing(**json.loads(_run([python, script, json.dumps(asdict(work))]).splitlines()[-1]))


def _run(command: list[str | Path]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
