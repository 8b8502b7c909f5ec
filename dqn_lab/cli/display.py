"""What the terminal shows. It is all read from the run folders, so training knows nothing of it."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from statistics import fmean

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column, Table

from dqn_lab.runs.folder import Run

_BAR_SECONDS, _LINE_SECONDS = 0.5, 5.0


class _Group:
    """The seeds of one config."""

    def __init__(self, runs: list[Run]) -> None:
        self.name = "/".join(runs[0].path.parts[-3:-1])
        self._runs = runs
        self._budget = runs[0].config().train.steps
        self._first_seen: tuple[float, int] | None = None

    def read(self) -> tuple[float, str]:
        """The share that is done, and a line on speed, recent return and time left."""
        records = [run.record() for run in self._runs]
        steps = sum(record.step for record in records)
        left = sum(max(self._budget - record.step, 0) for record in records if record.status != "failed")
        parts = [f"{steps:,} steps"]
        if self._first_seen and steps > self._first_seen[1]:
            speed = (steps - self._first_seen[1]) / (time.monotonic() - self._first_seen[0])
            parts += [f"{speed:,.0f}/s", f"{timedelta(seconds=round(left / speed))} left"]
        elif steps:
            self._first_seen = (time.monotonic(), steps)
        if returns := [record.train_return for record in records if record.train_return is not None]:
            parts.append(f"return {fmean(returns):.4g}")
        return steps / max(steps + left, 1), "  ".join(parts)


@contextmanager
def following(runs: list[Run]) -> Iterator[None]:
    """Show progress while the runs train: a bar on a terminal, and plain lines anywhere else."""
    group, console = _Group(runs), Console(markup=False, highlight=False)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[line]}")
    bar = Progress(*columns, console=console, auto_refresh=False, transient=True, disable=not console.is_terminal)
    task, is_over = bar.add_task(group.name, total=1, line=""), threading.Event()

    def follow() -> None:
        last_line = time.monotonic()
        while not is_over.wait(_BAR_SECONDS):
            share, line = group.read()
            bar.update(task, completed=share, line=line, refresh=True)
            if not console.is_terminal and time.monotonic() - last_line > _LINE_SECONDS:
                print(f"{group.name}  {share:.0%}  {line}", flush=True)
                last_line = time.monotonic()

    print(f"Training {len(runs)} seed(s) of {group.name}", flush=True)
    follower = threading.Thread(target=follow, daemon=True)
    with bar:
        follower.start()
        try:
            yield
        finally:
            is_over.set()
            follower.join()


def show_outcome(runs: list[Run], notes: list[str]) -> int:
    """Print the closing table, and return the exit status."""
    records = [run.record() for run in runs]
    numbers = [Column(name, justify="right") for name in ("steps", "eval return", "seconds")]
    table = Table("seed", "status", *numbers, Column("folder", overflow="fold"), box=None, pad_edge=False)
    for run, record in zip(runs, records, strict=True):
        score = "" if record.eval_return is None else f"{record.eval_return:.5g}"
        seconds = f"{record.timings.get('total', 0):.1f}"
        table.add_row(str(record.seed), record.status, f"{record.step:,}", score, seconds, str(run.path))
    # Without a terminal there is no width to keep to, and a folded path is no use to a script.
    Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 10_000).print(table)
    for note in notes:
        print(note)
    for run, record in zip(runs, records, strict=True):
        if record.error:
            print(
                f"seed {record.seed} failed at step {record.step}: {record.error} ({run.log_path})",
                file=sys.stderr,
            )
    return int(any(record.status != "finished" for record in records))
