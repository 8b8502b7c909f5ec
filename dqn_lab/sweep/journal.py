"""`search.json`: what a search has tried, and the command that goes on with it."""

from pathlib import Path
from typing import Any

from hydra._internal.utils import get_args_parser
from pydantic import BaseModel, ValidationError

from dqn_lab.errors import UserError, describe
from dqn_lab.runs.files import replace_file, writing_to

JOURNAL = "search.json"


class Trial(BaseModel):
    values: dict[str, Any]
    folder: str | None = None  # under trials/
    refused: str | None = None  # why these values make no valid config
    score: float | None = None  # the IQM of its seeds' final returns

    @property
    def overrides(self) -> list[str]:
        return [f"{key}={value}" for key, value in self.values.items()]


class Journal(BaseModel):
    """The scores in it are for people: each round reads them afresh from the run folders."""

    command: list[str]
    space: dict[str, str]
    seeds: list[int] = []
    trials: list[Trial] = []
    winner: int | None = None
    fresh_seeds: list[int] = []
    fresh_score: float | None = None

    @classmethod
    def read(cls, folder: Path) -> "Journal":
        try:
            return cls.model_validate_json((folder / JOURNAL).read_bytes())
        except (OSError, ValidationError) as error:
            raise UserError(f"Cannot read {folder / JOURNAL}. {describe(error)}") from None

    def write(self, folder: Path) -> None:
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
            replace_file(folder / JOURNAL, self.model_dump_json(indent=2).encode(), durable=True)

    def arguments_to_resume(self, overrides: list[str]) -> list[str]:
        """Those of the saved `train` command, amended. Hydra's flags go first, since it takes overrides in one row."""
        saved = self.command[2:]
        earlier = get_args_parser().parse_intermixed_args(saved).overrides
        spent = ["launch.allow_changed_code="]  # it was given for one change, and not for all to come
        spent += [f"{override.partition('=')[0]}=" for override in overrides]
        if "hydra/launcher=" in spent:
            spent += ["hydra.launcher.", "+hydra.launcher."]
        kept = [override for override in earlier if not override.startswith(tuple(spent))]
        return [*(argument for argument in saved if argument not in earlier), *kept, *overrides]
