"""The run folder: one seed of one config, and the truth about it."""

import json
import secrets
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from dqn_lab.config.identity import config_folder
from dqn_lab.config.saved import config_to_yaml, load_config
from dqn_lab.config.schema import Config
from dqn_lab.errors import UserError, describe
from dqn_lab.runs.files import replace_file
from dqn_lab.runs.record import FORMAT, Record, Status

if TYPE_CHECKING:
    from dqn_lab.envs.making import Task


@dataclass(frozen=True)
class Run:
    """A handle on a run folder. Every call reads the disk, so it follows a run that is still training."""

    path: Path

    @property
    def config_path(self) -> Path:
        return self.path / "config.yaml"

    @property
    def record_path(self) -> Path:
        return self.path / "run.json"

    @property
    def metrics_path(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def policy_path(self) -> Path:
        return self.path / "policy.safetensors"

    @property
    def log_path(self) -> Path:
        return self.path / "train.log"

    def config(self) -> Config:
        return load_config(self.config_path)

    def record(self) -> Record:
        try:
            data = json.loads(self.record_path.read_bytes())
            if data["format"] > FORMAT:
                raise UserError(f"{self.path} has format {data['format']}. Upgrade dqn_lab to open it.")
            return Record.model_validate(data)
        except (OSError, ValidationError, ValueError, KeyError, TypeError) as error:
            raise UserError(f"Cannot read {self.record_path}. {describe(error)}") from None

    def status(self) -> Status:
        return self.record().status

    def write_record(self, record: Record) -> None:
        replace_file(self.record_path, record.model_dump_json(indent=2).encode() + b"\n")

    def metrics(self) -> list[dict[str, Any]]:
        return self.metrics_from(0)[0]

    def metrics_from(self, offset: int) -> tuple[list[dict[str, Any]], int]:
        """The whole lines after byte `offset`, and where they end. A torn last line is left for later."""
        try:
            with self.metrics_path.open("rb") as file:
                file.seek(offset)
                whole, newline, _ = file.read().rpartition(b"\n")
            return [json.loads(line) for line in whole.splitlines()], offset + len(whole + newline)
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot read {self.metrics_path}. {describe(error)}") from None


def find_runs(folder: Path) -> list[Run]:
    """The runs in a run folder, a study, or any folder above them."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    runs = [Run(path.parent) for path in folder.rglob("run.json")]
    if not runs:
        raise UserError(f"{folder} holds no runs: there is no run.json in or below it.")
    return sorted(runs, key=lambda run: (run.path.parent, len(run.path.name), run.path.name))


def new_study_path() -> Path:
    return Path("runs", f"{datetime.now():%Y-%m-%d_%H-%M-%S}-{secrets.token_hex(3)}")


def create_runs(config: Config, task: "Task", *, command: list[str]) -> list[Run]:
    """Make a folder for each of the config's seeds, or for none if one is taken."""
    parent = Path(config.out or ".").expanduser() / config_folder(config)
    runs = [Run(parent / f"seed-{seed}") for seed in config.seed]
    try:
        if taken := next((run for run in runs if run.path.exists()), None):
            raise UserError(f"{taken.path} already holds this run. Choose another out= or seed=.")
        for run, seed in zip(runs, config.seed, strict=True):
            run.path.mkdir(parents=True)
            replace_file(run.config_path, config_to_yaml(replace(config, seed=(seed,))).encode())
            run.metrics_path.touch()
            run.write_record(
                Record(
                    id=secrets.token_hex(8),
                    seed=seed,
                    task=asdict(task),
                    command=command,
                    created=timestamp(),
                )
            )
    except OSError as error:
        raise UserError(f"Cannot write to out={config.out}. {describe(error)}") from None
    return runs


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
