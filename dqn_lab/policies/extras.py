"""Packages that only some users need."""

from importlib.util import find_spec

from dqn_lab.errors import UserError


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise UserError(f'This needs {module}, which is missing. Install the extra: pip install ".[{extra}]"')
