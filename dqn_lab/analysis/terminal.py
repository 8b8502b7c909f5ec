"""The comparison in the terminal. The answer comes last, where the eye is when the command ends."""

import sys

from rich.console import Console, JustifyMethod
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
        console.print(text(table.title, "bold"))
        for places in _fitting(table, console.width):
            grid = Grid(box=None, pad_edge=False, header_style="dim")
            for place in places:
                side: JustifyMethod = "right" if place and table.is_numeric else "left"
                grid.add_column(table.header[place], justify=side, overflow="fold")
            for row in table.rows:
                grid.add_row(*(text(row[place], _STYLES.get(row[place].partition(" (")[0], "")) for place in places))
            console.print(grid)
        console.print(text(table.caption and f"{table.caption}\n", "dim"))
    for note in notes:
        console.print(text(f"Note: {note}"))
    for heading, sentences in answers.items():
        console.print(text(heading, "bold"), *(text(f"  {sentence}") for sentence in sentences), sep="\n")


def _fitting(table: Table, width: int) -> list[list[int]]:
    """The columns in as many parts as it takes to fit the width, each part led by the first column."""
    widths = [max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True)]
    parts = [[0, 1]]
    for place in range(2, len(widths)):
        if sum(widths[other] for other in (*parts[-1], place)) - 2 > width:
            parts.append([0])
        parts[-1].append(place)
    return parts
