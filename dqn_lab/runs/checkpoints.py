"""`checkpoint-<step>.safetensors`: one seed's whole state. Arrays are tensors, and the rest is JSON beside them."""

import json
import shutil
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from dqn_lab.runs.files import replacing
from dqn_lab.runs.folder import Run


class DamagedCheckpointError(Exception):
    pass


def checkpoint_path(run: Run, step: int) -> Path:
    return run.path / f"checkpoint-{step}.safetensors"


def checkpoint_steps(run: Run) -> list[int]:
    names = (path.stem.removeprefix("checkpoint-") for path in run.path.glob("checkpoint-*.safetensors"))
    return sorted(int(name) for name in names if name.isdecimal())


def remove_checkpoints(run: Run, *, but: int | None = None) -> None:
    for step in set(checkpoint_steps(run)) - {but}:
        checkpoint_path(run, step).unlink()
    for draft in (*run.path.glob(".checkpoint-*"), *run.path.glob(".tmp*")):  # left by a kill: ours, and safetensors'
        draft.unlink()


def write_checkpoint(run: Run, step: int, state: dict[str, Any]) -> None:
    arrays: dict[str, np.ndarray] = {}

    def set_aside(value: np.ndarray | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        arrays[name := str(len(arrays))] = np.asarray(value, order="C")
        return {"__array__": name}

    outline = json.dumps(state, default=set_aside)
    with replacing(checkpoint_path(run, step), durable=True) as draft:
        save_file(arrays, draft, {"state": outline, "crc32": _checksum(outline, arrays)})
        shutil.copymode(run.metrics_path, draft)  # safetensors ignores the umask, which shuts colleagues out


def read_checkpoint(run: Run, step: int) -> dict[str, Any]:
    path = checkpoint_path(run, step)
    try:
        # For torch, safetensors maps the file in place of reading it, so a large replay is never in memory twice.
        with safe_open(path, "pt") as file:
            metadata, names = file.metadata(), file.keys()
            arrays = {name: file.get_tensor(name).numpy() for name in names}
        is_whole = _checksum(metadata["state"], arrays) == metadata["crc32"]
    except (SafetensorError, KeyError, TypeError, ValueError):
        is_whole = False
    if not is_whole:
        raise DamagedCheckpointError(f"{path.name} is damaged")
    state: dict[str, Any] = json.loads(
        metadata["state"], object_hook=lambda node: arrays[node["__array__"]] if "__array__" in node else node
    )
    return state


def _checksum(outline: str, arrays: dict[str, np.ndarray]) -> str:
    checksum = zlib.crc32(outline.encode())
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.reshape(-1).view(np.uint8).data, checksum)
    return f"{checksum:08x}"
