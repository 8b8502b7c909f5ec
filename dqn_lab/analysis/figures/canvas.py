"""What all figures share: a style for each variant, a grid of panels, and rendering."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import cycle, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from dqn_lab.analysis.comparison import Comparison
from dqn_lab.analysis.study import Group

RC = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#777777",
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # or each draw measures every tick, to see whether the title must move
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "font.enable_last_resort": False,  # or every PDF embeds a second font
    "font.size": 9,
    "grid.color": "#ebebeb",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "text.parse_math": False,  # a $ in a label is a dollar
}
GREY = "#777777"

# Okabe and Ito's, with Tol's wine for their yellow, which is lost on white. Black goes to the baseline.
_COLOURS = ("#000000", "#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#0072B2", "#882255", "#D55E00")
_DASHES = ("-", "--", ":", "-.")
_MOST_LINES = 12
_DPI, _SCREEN_DPI = 150, 100
_MOST_PIXELS = 50e6
_LETTER_WIDTH, _LINE_HEIGHT = 0.075, 0.17  # inches


class Style(NamedTuple):
    colour: str
    dashes: str

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": self.dashes}


BASELINE = Style(_COLOURS[0], "-")


class Drawing(NamedTuple):
    name: str
    title: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Picture:
    name: str
    title: str
    caption: str
    width: int  # on a page, in pixels
    png: bytes
    pdf: bytes

    @property
    def path(self) -> Path:
        return Path("figures", f"{self.name}.png")


def variant_styles(variants: Sequence[str]) -> dict[str, Style]:
    """The baseline, which comes first, has black to itself. Colours come round again with other dashes."""
    others = cycle(Style(colour, dashes) for dashes, colour in product(_DASHES, _COLOURS[1:]))
    return {variants[0]: BASELINE, **dict(zip(variants[1:], others, strict=False))}


def ordered_styles(names: Sequence[str]) -> dict[str, Style]:
    """From light to dark, for the rising values of one setting."""
    shades = colormaps["viridis"](np.linspace(0.8, 0.15, len(names)))
    return {name: Style(to_hex(shade), "-") for name, shade in zip(names, shades, strict=True)}


class Canvas:
    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.styles = variant_styles(comparison.variants)
        scored = comparison.runs.groupby("variant", sort=False)["final_normalised"].mean().dropna()
        best = set(scored.drop(comparison.baseline).nlargest(_MOST_LINES - 1).index) | {comparison.baseline}
        # More lines than this cannot be told apart. Figures with a row a variant show them all.
        self.lined = [variant for variant in comparison.variants if variant in best]
        self.lined_remark = ""
        if len(best) < len(scored):
            self.lined_remark = f" Of {len(scored)} variants, the baseline and the {len(best) - 1} best are drawn."
        self.envs = list(dict.fromkeys(comparison.summary.query("n > 0")["env"]))

    def lined_groups(self) -> list[Group]:
        return [group for group in self.comparison.study.groups if group.variant in self.lined]

    def legend(self, figure: Figure, variants: Iterable[str]) -> None:
        shown = set(variants)
        legend_below(figure, {variant: style for variant, style in self.styles.items() if variant in shown})


def legend_below(figure: Figure, styles: dict[str, Style]) -> None:
    """The panels keep their size."""
    labels = [wrapped(name, 44) for name in styles]
    width, height = text_size(labels)
    columns = max(1, min(len(labels), int(figure.get_figwidth() / (width + 0.6))))
    rows = math.ceil(len(labels) / columns)
    figure.set_figheight(figure.get_figheight() + rows * height + 0.1)
    handles = [Line2D([], [], linewidth=2.2, **style.line) for style in styles.values()]
    figure.legend(handles, labels, loc="outside lower center", ncols=math.ceil(len(labels) / rows))


def panels(
    titles: Sequence[str], *, columns: int | None = None, size: tuple[float, float] = (4.8, 3.0), margin: float = 0.0
) -> tuple[Figure, list[Axes]]:
    """A panel for each title, each about `size` inches, with `margin` more at the left for long labels."""
    columns = min(len(titles), columns or (2 if len(titles) <= 4 else 3))
    rows, width = math.ceil(len(titles) / columns), min(size[0], 10.5 / columns) if columns > 1 else size[0] * 1.3
    texts = [wrapped(title, int(width / _LETTER_WIDTH * 0.75)) for title in titles]
    height = size[1] + text_size(texts)[1] - _LINE_HEIGHT
    figure = Figure((columns * width + margin, rows * height), dpi=_DPI, layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    axes = [figure.add_subplot(grid[place], title=text) for place, text in enumerate(texts)]
    for panel in axes:
        panel.locator_params(nbins=6)
    return figure, axes


def steps_axis(panel: Axes, label: str = "environment steps") -> None:
    panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    panel.xaxis.set_major_formatter(EngFormatter(sep=""))
    panel.set(xlabel=label, xlim=(0, None))


def wrapped(text: str, letters: int) -> str:
    return "\n".join(textwrap.fill(line, letters, break_on_hyphens=False) for line in text.split("\n"))


def text_size(texts: Iterable[str]) -> tuple[float, float]:
    """About the inches that the widest and the tallest take."""
    blocks = [text.split("\n") for text in texts]
    return _LETTER_WIDTH * max(len(line) for lines in blocks for line in lines), _LINE_HEIGHT * max(map(len, blocks))


def render(drawing: Drawing) -> Picture:
    figure, png, pdf = drawing.figure, BytesIO(), BytesIO()
    # Laid out once for both files. Left on, the engine would draw each of them twice.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    dpi = min(_DPI, math.sqrt(_MOST_PIXELS / figure.get_size_inches().prod()))
    figure.savefig(png, format="png", dpi=dpi, pil_kwargs={"compress_level": 3})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    width = round(figure.get_figwidth() * _SCREEN_DPI)
    return Picture(drawing.name, drawing.title, drawing.caption, width, png.getvalue(), pdf.getvalue())
