"""The tables that a command ends with."""

import shlex
import sys
from collections import Counter
from pathlib import Path
from statistics import median

from rich.console import Console
from rich.filesize import decimal
from rich.table import Column, Table

from dqn_lab.sweep.packing import PROCESS_BYTES, Cohort
from dqn_lab.sweep.study import Entry, by_config


def show_outcome(entries: list[Entry], notes: list[str], *, part_of: Path | None) -> None:
    """A row for each seed of one config, or for each config of a sweep; then every failure."""
    groups = by_config(entries)
    if len(groups) == 1:
        _print(["seed", "status", "steps", "eval return", "seconds", "folder"], list(map(_seed_row, entries)))
    else:
        _print(["runs", "median eval return", "folder"], list(map(_config_row, groups.values())))
    for note in notes:
        print(note)
    records = {entry: entry.run.record() for entry in entries}
    for entry, record in records.items():
        if record.error:
            where = f"seed {record.seed} failed at step {record.step}"
            print(f"{where}: {record.error} ({entry.run.log_path})", file=sys.stderr)
    for study in dict.fromkeys(part_of or entry.study for entry, record in records.items() if not record.is_over):
        print(f"To go on: dqn-lab resume {shlex.quote(str(study))}")


def show_dry_run(entries: list[Entry], packs: list[Cohort], workers: int) -> None:
    needs = {entry: pack.needs for pack in packs for entry in pack.entries}
    rows = []
    for entry in entries:
        sizes = [decimal(needs[entry].memory), decimal(needs[entry].disk)] if entry in needs else ["", ""]
        rows.append(["kept" if entry.is_kept else "resume" if entry.record else "new", *sizes, str(entry.run.path)])
    _print(["run", "memory", "disk", "folder"], rows)
    memory = sorted(PROCESS_BYTES + len(pack.entries) * pack.needs.memory for pack in packs)[-workers:]
    print(
        f"{len(needs)} run(s) to train, in {len(packs)} pack(s), {len(memory)} at a time: up to {decimal(sum(memory))} "
        f"of memory, and {decimal(sum(each.disk for each in needs.values()))} of disk if all keep their checkpoints. "
        "Nothing was written."
    )


def _status(entry: Entry) -> str:
    status = entry.run.status()
    return "kept" if entry.is_kept and status == "finished" else status


def _seed_row(entry: Entry) -> list[str]:
    record = entry.run.record()
    score = "" if record.eval_return is None else f"{record.eval_return:.5g}"
    seconds = f"{record.timings.get('total', 0):.1f}"
    return [str(record.seed), _status(entry), f"{record.step:,}", score, seconds, str(entry.run.path)]


def _config_row(entries: list[Entry]) -> list[str]:
    statuses = ", ".join(f"{count} {status}" for status, count in Counter(map(_status, entries)).items())
    returns = [score for entry in entries if (score := entry.run.record().eval_return) is not None]
    return [statuses, f"{median(returns):.5g}" if returns else "", str(entries[0].run.path.parent)]


def _print(headings: list[str], rows: list[list[str]]) -> None:
    *fixed, last = headings
    table = Table(
        *(Column(name, no_wrap=True) for name in fixed), Column(last, overflow="fold"), box=None, pad_edge=False
    )
    for row in rows:
        table.add_row(*row)
    # Without a terminal there is no width to keep to, and a folded path is no use to a script.
    Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 10_000).print(table)
