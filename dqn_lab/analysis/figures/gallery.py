"""Every figure, in the report's order."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib import style

from dqn_lab.analysis.comparison import Comparison
from dqn_lab.analysis.figures.canvas import RC, Canvas, Drawing, Picture, render
from dqn_lab.analysis.figures.diagnostics import distributions, exploration, values
from dqn_lab.analysis.figures.learning import learning_curves
from dqn_lab.analysis.figures.profiles import profiles
from dqn_lab.analysis.figures.rows import ablation, intervals, overall
from dqn_lab.analysis.figures.sensitivity import sensitivity

_FIGURES = (learning_curves, intervals, overall, profiles, ablation, sensitivity, values, exploration, distributions)


def draw_figures(comparison: Comparison) -> list[Picture]:
    with house_style():
        return list(map(render, drawings(comparison)))


def drawings(comparison: Comparison) -> Iterator[Drawing]:
    canvas = Canvas(comparison)
    for draw in _FIGURES:
        yield from draw(canvas)


@contextmanager
def house_style() -> Iterator[None]:
    """The same look whatever the user's matplotlibrc says."""
    with style.context(["default", RC]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables still show such a name
        yield


def is_figure_name(name: str) -> bool:
    """Whether some comparison could have drawn a figure of this name."""
    return name in {draw.__name__ for draw in _FIGURES} or bool(
        re.fullmatch(r"learning_by_(variant|time)|(sensitivity|claim)-\w+", name)
    )
