"""The user's own parts, named as `module:Name`."""

import importlib
from types import ModuleType
from typing import Any

from dqn_lab.errors import UserError, describe, suggest


def import_module(name: str, *, setting: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except Exception as error:
        raise UserError(f"{setting}: cannot import {name}. {describe(error)}") from None


def build(key: str, path: str, kind: type, *arguments: Any, **keywords: Any) -> Any:
    """Call what `path` names, which the setting `key` holds, and check that a `kind` comes of it."""
    module_name, _, name = path.partition(":")
    module = import_module(module_name, setting=f"{key}={path}")
    if not hasattr(module, name):
        raise UserError(f"{key}={path}: {module_name} has no {name}.{suggest(name, dir(module))}")
    try:
        built = getattr(module, name)(*arguments, **keywords)
    except Exception as error:
        raise UserError(f"{key}={path} could not be made. {describe(error)}") from None
    if not isinstance(built, kind):
        raise UserError(f"{key}={path} makes a {type(built).__name__}, and not a {kind.__name__}.")
    return built
