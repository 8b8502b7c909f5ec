"""Writing files so that no reader, and no crash, ever sees or leaves half of one."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dqn_lab.errors import UserError, describe


def replace_file(path: Path, content: bytes, *, durable: bool = False) -> None:
    with replacing(path, durable=durable) as draft:
        draft.write_bytes(content)


@contextmanager
def replacing(path: Path, *, durable: bool) -> Iterator[Path]:
    """Write to the path given, which then takes `path`'s place. A durable file also survives a power cut."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        yield draft
        if durable:
            flush_to_disk(draft)
        _rename(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    if durable and os.name == "posix":
        flush_to_disk(path.parent)


@contextmanager
def writing_to(study: Path) -> Iterator[None]:
    """A full or read-only disk is for the user to mend."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write to out={study}. {describe(error)}") from None


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _rename(draft: Path, path: Path) -> None:
    for _ in range(50):
        with suppress(PermissionError):  # Windows refuses while a reader has the file open
            draft.replace(path)
            return
        time.sleep(0.02)
    draft.replace(path)
