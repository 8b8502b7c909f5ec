"""Progress while runs train: a live table of bars on a terminal, and plain lines anywhere else."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from statistics import fmean

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from dqn_lab.errors import UserError
from dqn_lab.pacing import polls
from dqn_lab.runs.record import Record
from dqn_lab.sweep.study import Entry, by_config

_BAR_SECONDS, _LINE_SECONDS = 0.5, 5.0
_BAR_WIDTH = 12


class _Row:
    """The progress of some runs."""

    def __init__(self, name: str, entries: list[Entry]) -> None:
        self.name, self.share, self.line, self.is_active = name, 0.0, "", False
        self._entries = entries
        self._first_seen: tuple[float, int] | None = None

    def update(self, records: dict[Entry, Record], *, is_total: bool = False) -> None:
        own = [(entry.config.train.steps, records[entry]) for entry in self._entries if entry in records]
        statuses = Counter(record.status for _, record in own)
        steps = sum(record.step for _, record in own)
        left = sum(max(budget - record.step, 0) for budget, record in own if record.status != "failed")
        parts = [f"{steps:,} steps"]
        if self._first_seen and steps > self._first_seen[1]:
            speed = (steps - self._first_seen[1]) / (time.monotonic() - self._first_seen[0])
            parts += [f"{speed:,.0f}/s", f"{timedelta(seconds=round(left / speed))} left"]
        elif statuses["running"]:
            self._first_seen = (time.monotonic(), steps)
        if is_total:
            parts += [f"{count} {status}" for status, count in sorted(statuses.items())]
        elif returns := [record.train_return for _, record in own if record.train_return is not None]:
            parts.append(f"return {fmean(returns):.4g}")
        self.share, self.line = steps / max(steps + left, 1), "  ".join(parts)
        self.is_active = is_total or statuses["running"] > 0


@contextmanager
def following(entries: list[Entry]) -> Iterator[None]:
    rows = [_Row(name, group) for name, group in by_config(entries).items()]
    total = _Row("all", entries) if len(rows) > 1 else None
    print(f"Training {len(entries)} run(s) of {f'{len(rows)} configs' if total else rows[0].name}", flush=True)

    console, is_over = Console(markup=False, highlight=False), threading.Event()
    columns = (
        *[TextColumn("{task.description}")] * bool(total),  # a lone config has just been named
        BarColumn(bar_width=_BAR_WIDTH, table_column=Column(width=_BAR_WIDTH, no_wrap=True)),
        TextColumn("{task.fields[line]}", table_column=Column()),  # in a narrow terminal this wraps, and nothing is cut
    )
    bars = Progress(*columns, console=console, auto_refresh=False, transient=True, disable=not console.is_terminal)
    shown = [total, *rows] if total else rows
    tasks = [bars.add_task(row.name, total=1, line="", visible=False) for row in shown]

    def follow() -> None:
        records: dict[Entry, Record] = {}
        for _ in polls(is_over, every=_BAR_SECONDS if console.is_terminal else _LINE_SECONDS):
            for entry in entries:
                if entry not in records or not records[entry].is_over:
                    with suppress(UserError):  # the closing table will say so
                        records[entry] = entry.run.record()
            for row, task in zip(shown, tasks, strict=True):
                row.update(records, is_total=row is total)
                bars.update(task, completed=row.share, line=row.line, visible=row.is_active)
            bars.refresh()
            if not console.is_terminal:
                print(f"{shown[0].name}  {shown[0].share:.0%}  {shown[0].line}", flush=True)

    follower = threading.Thread(target=follow, daemon=True)
    with bars:
        follower.start()
        try:
            yield
        finally:
            is_over.set()
            follower.join()
