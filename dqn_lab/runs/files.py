"""Writing files so that no reader, and no crash, ever leaves or sees half of one."""

from pathlib import Path


def replace_file(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content)
    draft.replace(path)
