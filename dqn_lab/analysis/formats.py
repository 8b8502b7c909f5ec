"""Tables as CSV, Markdown and LaTeX. Whatever a name holds, it stays text."""

import re

import pandas as pd

from dqn_lab.analysis.tables import NOTHING, Table

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"$\sim$",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "…": r"\ldots{}",
    NOTHING: "--",
}


def to_csv(frame: pd.DataFrame) -> str:
    """A spreadsheet would run text that starts like a formula, so such text gets a leading apostrophe."""
    guarded = frame.replace(r"^(?=\s*[=+\-@])", "'", regex=True)
    return guarded.to_csv(index=False, lineterminator="\n", float_format="%.10g")


def to_markdown(answers: dict[str, list[str]], notes: list[str], tables: list[Table]) -> str:
    lines = [f"- **{_markdown(heading)}.** {_markdown(' '.join(said))}" for heading, said in answers.items()]
    lines += [f"- {_markdown(note)}" for note in notes]
    for table in tables:
        header, *rows = (f"| {' | '.join(map(_markdown, row))} |" for row in (table.header, *table.rows))
        rule = "|:--|" + ("--:|" if table.is_numeric else ":--|") * (len(table.header) - 1)
        lines += ["", f"## {_markdown(table.title)}", "", header, rule, *rows]
        lines += ["", _markdown(table.caption)] if table.caption else []
    return "\n".join(lines) + "\n"


def to_latex(tables: list[Table]) -> str:
    lines = [r"% Needs \usepackage{booktabs}."]
    for table in tables:
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
        columns = "l" + ("r" if table.is_numeric else "l") * (len(table.header) - 1)
        caption = _latex(f"{table.title}. {table.caption}".strip())
        lines += ["", r"\begin{table}", r"\centering\small", rf"\caption{{{caption}}}"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        lines += [r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_|<>&$~]|\](?=[(\[])", r"\\\g<0>", text)


def _latex(text: str) -> str:
    escaped = "".join(_LATEX.get(char, char) for char in text)
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)
