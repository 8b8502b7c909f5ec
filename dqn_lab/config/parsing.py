"""Plain data to a `Config` and back, with errors that name the key."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from dqn_lab.config.options import Options
from dqn_lab.config.schema import Config
from dqn_lab.errors import UserError, suggest

Parsed = TypeVar("Parsed")

_ADAPTER, _OPTIONS_ADAPTER = TypeAdapter(Config), TypeAdapter(Options)


def parse_config(data: object) -> Config:
    return _parse(_ADAPTER, data)


def parse_options(data: object) -> Options:
    return _parse(_OPTIONS_ADAPTER, data)


def _parse(adapter: TypeAdapter[Parsed], data: object) -> Parsed:
    try:
        return adapter.validate_python(data)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing, and the misspelling is the better clue.
        first = min(error.errors(), key=lambda details: details["type"] != "unexpected_keyword_argument")
        raise UserError(_explain(first)) from None


def dump_config(config: Config, *, exclude_defaults: bool = False) -> dict[str, Any]:
    """The inverse of `parse_config`. A lone seed is a plain integer."""
    data: dict[str, Any] = _ADAPTER.dump_python(config, exclude_defaults=exclude_defaults)
    return data | {"seed": config.seed[0] if len(config.seed) == 1 else config.seed}


def unknown_key_message(key: str) -> str:
    known = [*_keys(Config), *_keys(Options)]
    same_ending = [name for name in known if name.endswith(f".{key.rpartition('.')[2].lower()}")]
    if same_ending:
        return f"Unknown setting {key}. Did you mean {' or '.join(same_ending)}?"
    return f"Unknown setting {key}." + (suggest(key, known) or " dqn-lab train --help lists them all.")


def _keys(section: Any, prefix: str = "") -> Iterator[str]:
    for field in fields(section):
        yield prefix + field.name
        if is_dataclass(field.type):
            yield from _keys(field.type, f"{prefix}{field.name}.")


def _explain(details: ErrorDetails) -> str:
    key = ".".join(part for part in details["loc"] if isinstance(part, str))
    value = details["input"]
    match details["type"]:
        case "unexpected_keyword_argument":
            return unknown_key_message(key)
        case "missing":
            return f"{key} is missing. Give it a value."
        case "dataclass_type":
            return f"{key or 'The config'} should be a group of settings, not {value!r:.60}."
        case "too_long":
            return f"{key} should have at most {details['ctx']['max_length']} items."
    if value is None or value == "":
        return f"{key} has no value. Give it one."
    problem = details["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{key}={value!s:.60} {problem}."
