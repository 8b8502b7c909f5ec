"""Keeping glibc's heap from slowing training, and from growing."""

import ctypes
import platform

import numpy as np

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_large_blocks() -> None:
    """Freeing one very large block teaches glibc to keep smaller ones, in place of faulting them in at every update."""
    np.empty(31 * 2**20, np.uint8)


def release_holes() -> None:
    """A few bytes that an environment keeps, as Box2D does at each reset, can make a freed tensor's room unusable."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
