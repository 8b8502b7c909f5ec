"""What made a run: versions, code and hardware. Environment variables are never read."""

import hashlib
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_info

import dqn_lab
from dqn_lab.config.schema import Config

_PACKAGES = ("dqn-lab", "torch", "numpy", "numba", "gymnasium", "hydra-core")


def provenance(config: Config) -> dict[str, Any]:
    blas = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return {
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
        "code": code_fingerprint(),
        "hardware": {
            "system": platform.platform(),
            "cpu": torch.cpu.get_capabilities()["cpu_name"],
            "cpu_kernels": torch.backends.cpu.get_cpu_capability(),
            "blas": sorted({f"{pool['internal_api']} {pool.get('architecture', '')}".strip() for pool in blas}),
            "gpu": None if config.device == "cpu" else torch.cuda.get_device_name(config.device),
        },
    }


def code_fingerprint() -> str:
    """A digest of the package's source, whatever line ends it was checked out with."""
    root, digest = Path(dqn_lab.__file__).parent, hashlib.sha256()
    for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("*.py")):
        if not name.startswith("conf/"):  # only a wheel has it here
            digest.update(f"{name}\0{(root / name).read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()[:16]
