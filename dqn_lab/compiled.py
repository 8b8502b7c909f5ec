"""Numba, set up one way for every loop that NumPy cannot vectorise."""

from collections.abc import Callable
from functools import partial
from typing import ParamSpec, TypeVar, cast

import numba

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_njit = partial(numba.njit, cache=True, error_model="numpy")


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on first use, cached on disk. No fast-math: the order of operations decides the bits."""
    return cast(Callable[Arguments, Result], _njit(function))


def compiled_sums(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """The same, but sums may be regrouped into vectors. The grouping depends on the loop's length alone."""
    return cast(Callable[Arguments, Result], _njit(function, fastmath={"reassoc"}))
