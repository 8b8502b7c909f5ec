"""Comparing a study from start to finish: what `dqn-lab compare` does, and a sweep when it ends."""

import base64
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from dqn_lab.analysis.answer import answer
from dqn_lab.analysis.claims.verdicts import judge_claims
from dqn_lab.analysis.comparison import Comparison, compare
from dqn_lab.analysis.figures.canvas import Picture, variant_styles
from dqn_lab.analysis.figures.gallery import draw_figures, is_figure_name
from dqn_lab.analysis.formats import to_csv, to_latex, to_markdown
from dqn_lab.analysis.labels import printable
from dqn_lab.analysis.study import read_study
from dqn_lab.analysis.tables import Table, difference_tables, result_tables
from dqn_lab.analysis.terminal import show_comparison
from dqn_lab.errors import UserError, describe
from dqn_lab.runs.files import replace_file

_CLAIMS = "claims.csv"


def compare_study(
    folders: Sequence[Path], out: Path | None = None, *, baseline: str | None = None, wandb: bool = False
) -> None:
    """Print the comparison, and write its files to `out`: by default `report` in the first folder.

    Raises `UserError` if no run has a score.
    """
    comparison = compare(read_study(folders), baseline)
    claims = judge_claims(comparison)
    comparison = replace(comparison, notes=comparison.notes + claims.notes)
    answers, tables = answer(comparison) | claims.answers, result_tables(comparison) + claims.tables
    show_comparison(answers, comparison.notes, tables)

    pictures = claims.pictures + draw_figures(comparison)
    texts = {f"{name}.csv": to_csv(getattr(comparison, name)) for name in ("summary", "verdicts", "overall", "runs")}
    texts["summary.md"] = to_markdown(answers, comparison.notes, tables)
    texts["summary.tex"] = to_latex(tables)
    texts["report.html"] = _page(comparison, answers, tables, pictures)
    if claims.rows:
        texts[_CLAIMS] = to_csv(pd.DataFrame(claims.rows))
    out = out or folders[0] / "report"
    _write(out, texts, pictures)
    for picture in claims.pictures:
        print(f"Figure: {printable(str(out / picture.path))}")
    print(f"Report: {printable(str(out / 'report.html'))}")

    if wandb:
        from dqn_lab.analysis.wandb_report import send_report

        print(f"W&B: {send_report(comparison, pictures, out)}")


def _write(out: Path, texts: dict[str, str], pictures: list[Picture]) -> None:
    files = {out / name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    for picture in pictures:
        files |= {out / picture.path: picture.png, out / picture.path.with_suffix(".pdf"): picture.pdf}
    try:
        (out / "figures").mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            replace_file(path, content)
        if _CLAIMS not in texts:
            (out / _CLAIMS).unlink(missing_ok=True)
        for path in (out / "figures").iterdir():
            # An earlier comparison's figure would pass for one of this.
            if path not in files and path.suffix in (".png", ".pdf") and is_figure_name(path.stem):
                path.unlink()
    except OSError as error:
        raise UserError(f"Cannot write to {out}. Choose another folder with --out. {describe(error)}") from None


def _page(comparison: Comparison, answers: dict[str, list[str]], tables: list[Table], pictures: list[Picture]) -> str:
    templates = Environment(
        loader=PackageLoader("dqn_lab.analysis", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    folders = [printable(str(folder)) for folder in comparison.study.folders]
    commands = [["reproduce", folder] for folder in folders]
    commands.append(["compare", *folders, "--baseline", comparison.baseline])
    return templates.get_template("report.html.jinja").render(
        comparison=comparison,
        name=", ".join(folder.resolve().name for folder in comparison.study.folders),
        answers=answers,
        tables=tables,
        pictures=pictures,
        differences=list(difference_tables(comparison)),
        colours={variant: style.colour for variant, style in variant_styles(comparison.variants).items()},
        commands=[shlex.join(["dqn-lab", *command]) for command in commands],
    )
