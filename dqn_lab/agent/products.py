"""A pack's matrix products on the CPU, each by the quickest route. The route depends on one seed's shapes alone.

NumPy calls BLAS once a seed, so a seed's bits never depend on the pack. At these sizes it is twice as fast as torch.
"""

from functools import cache

import numpy as np
import torch
from threadpoolctl import threadpool_info
from torch import Tensor

# Under AVX-512, OpenBLAS multiplies in place up to this many multiplications, and first copies both matrices above it.
_SMALL_PRODUCT = 1_000_000
_HAS_SMALL_KERNELS = {"SkylakeX", "Cooperlake", "SapphireRapids"}
_FEWEST_ROWS = 4  # in a block
_LOPSIDED = 8  # columns for each row
_WORTH_ALIGNING = 200_000  # multiplications


def product(left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """[seed, m, k] × [seed, k, n]."""
    seeds, rows, inner = left.shape
    columns = right.shape[2]
    if rows * inner * columns < _WORTH_ALIGNING:
        # NumPy has no fast path for a product whose inner size is 1.
        result: np.ndarray = np.multiply(left, right, out) if inner == 1 else np.matmul(left, right, out)
        return result
    is_transposed = right.strides[2] != right.itemsize
    if is_transposed and out is None and columns >= _LOPSIDED * rows:  # BLAS would transpose the larger matrix
        return np.ascontiguousarray(product(right.mT, np.ascontiguousarray(left.mT)).mT)
    if out is None:
        out = _on_a_cache_line(seeds * rows * columns).reshape(seeds, rows, columns)
    blocks = 1 if is_transposed else _blocks(rows, inner * columns)
    np.matmul(left.reshape(seeds, blocks, -1, inner), right[:, None], out.reshape(seeds, blocks, -1, columns))
    return out


def bf16_product(left: Tensor, right: Tensor) -> Tensor:
    """The same for bfloat16 tensors, through oneDNN, which sums in float32."""
    if torch.get_num_threads() == 1:
        return torch.bmm(left, right)
    # Threads would share out the sums by the size of the pack.
    return torch.stack([torch.mm(*factors) for factors in zip(left, right, strict=True)])


def is_worth_bf16(rows: int, inner: int, columns: int) -> bool:
    """In a smaller or thinner product, converting the matrices costs more than it saves."""
    return rows * inner * columns >= _SMALL_PRODUCT and min(rows, inner, columns) >= 32


def has_bf16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def _on_a_cache_line(size: int) -> np.ndarray:
    """`torch.empty` would do, but its aligned allocations fragment glibc's heap."""
    spare = np.empty(size + 16, np.float32)
    start = -spare.ctypes.data // 4 % 16
    return spare[start : start + size]


@cache
def _blocks(rows: int, per_row: int) -> int:
    """The fewest equal blocks of rows that are each a small product, or else 1."""
    if not any(pool.get("architecture") in _HAS_SMALL_KERNELS for pool in threadpool_info()):
        return 1
    sizes = range(min(rows, _SMALL_PRODUCT // per_row), _FEWEST_ROWS - 1, -1)
    return rows // next((size for size in sizes if rows % size == 0), rows)
