"""The settings of a command, which no run saves."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from dqn_lab.config.fields import Integer
from dqn_lab.config.schema import MAX_RUNS, Section


@dataclass(frozen=True, kw_only=True)
class LaunchOptions(Section):
    dry_run: bool
    workers: Annotated[Integer, Field(ge=1, le=4096)] | None
    pack_size: Annotated[Integer, Field(ge=1, le=512)] | None
    allow_changed_code: bool
    compare: bool


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Section):
    trials: Annotated[Integer, Field(ge=1, le=MAX_RUNS)] | None
    batch: Annotated[Integer, Field(ge=1, le=MAX_RUNS)]
    final_seeds: Annotated[Integer, Field(ge=1, le=1000)]


@dataclass(frozen=True, kw_only=True)
class Options(Section):
    launch: LaunchOptions
    search: SearchOptions
