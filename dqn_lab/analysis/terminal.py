"""The comparison in the terminal. The answer comes last, where the eye is when the command ends."""

import sys

from rich.console import Console
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from dqn_lab.analysis.comparison import BETTER, WORSE
from dqn_lab.analysis.tables import Table

_STYLES = {BETTER: "bold blue", WORSE: "bold dark_orange"}


def show_comparison(answers: dict[str, list[str]], notes: list[str], tables: list[Table]) -> None:
    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 10_000)

    def text(words: str, style: str = "") -> Text:
        # A pipe on Windows takes only its code page.
        return Text(words.encode(console.encoding, "replace").decode(console.encoding), style)

    for table in tables:
        first, *others = table.header
        columns = (Column(name, justify="right" if table.is_numeric else "left", overflow="fold") for name in others)
        grid = Grid(Column(first, overflow="fold"), *columns, box=None, pad_edge=False, header_style="dim")
        for row in table.rows:
            grid.add_row(*(text(cell, _STYLES.get(cell.partition(" (")[0], "")) for cell in row))
        console.print(text(table.title, "bold"), grid, text(table.caption and f"{table.caption}\n", "dim"))
    for note in notes:
        console.print(text(f"Note: {note}"))
    for heading, sentences in answers.items():
        console.print(text(heading, "bold"), *(text(f"  {sentence}") for sentence in sentences), sep="\n")
