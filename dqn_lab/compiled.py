"""Numba, set up one way for every loop that NumPy cannot vectorise."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def compiled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile on first use, cached on disk. No fast-math: the order of operations decides the bits."""
    return cast(Callable[Arguments, Result], numba.njit(cache=True, error_model="numpy")(function))
