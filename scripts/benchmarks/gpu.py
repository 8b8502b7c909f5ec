"""Environment steps a second on one GPU, beside the peers on the same card. See docs/speed.md."""

from argparse import ArgumentParser
from dataclasses import replace

import torch
from racing import race
from rich import box
from rich.console import Console
from rich.table import Table
from workloads import ATARI, LIGHT, RAINBOW

OURS = ["cuda_graphs=false", "cuda_graphs=true", "cuda_graphs=true env.dynamics=gymnasium"]
BF16 = "cuda_graphs=true train.precision=bf16"

RACES = {
    "light, 128 seeds": (replace(LIGHT, seeds=128), OURS, ["SB3", "Rejax-CUDA"]),
    "atari": (replace(ATARI, untimed_steps=3000, timed_steps=10_000), [*OURS[:2], BF16], ["SB3"]),
    **{f"rainbow, {seeds} seed(s)": (replace(RAINBOW, seeds=seeds), OURS[:2], []) for seeds in (1, 8, 32, 128)},
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    if not torch.cuda.is_available():
        print("Skipped: torch finds no GPU here.")
        return

    columns = "Workload", "System", "Steps/s", "Range", "Untimed s", "s for all seeds, at that speed", "Ours ÷ theirs"
    table = Table(*columns, box=box.MARKDOWN, caption=torch.cuda.get_device_name())
    for name, (work, ours, peers) in RACES.items():
        speeds = race(replace(work, device="cuda"), ours, peers, repeats)
        for system, speed in speeds.items():
            ratios = [f"{speed.median / speeds[peer].median:.1f}× {peer}" for peer in peers if system in ours]
            for_all_seeds = work.seeds * work.timed_steps / speed.median
            table.add_row(name, system, *speed.cells, f"{for_all_seeds:.1f}", ", ".join(ratios))
    Console(width=160).print(table)


if __name__ == "__main__":
    main()
