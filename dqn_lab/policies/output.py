"""Files that the user asks for, which appear whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from dqn_lab.errors import UserError, describe


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if all goes well."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".draft-", dir=path.parent) as folder:
            draft = Path(folder, f"draft{path.suffix.lower()}").absolute()
            yield draft
            draft.replace(path)
    except OSError as error:
        raise UserError(f"Cannot write {path}. {describe(error)}") from None
