"""The run folder: one seed of one config, and the truth about it."""

import json
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import ValidationError

from dqn_lab.config.saved import config_to_yaml, load_config
from dqn_lab.config.schema import Config
from dqn_lab.errors import UserError, describe
from dqn_lab.runs.files import replace_file
from dqn_lab.runs.record import FORMAT, Record, Status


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
        """As recorded, but a run that says `running` while no process holds its lock was killed."""
        status = self.record().status
        if status == "running" and not self.is_locked():
            status = self.record().status  # it may have ended just now
            return "interrupted" if status == "running" else status
        return status

    def lock(self, *, patience: float = 0.0) -> FileLock:
        """Held by the process that trains the run. The operating system frees it when that process dies."""
        return FileLock(self.path / ".lock", timeout=patience)

    def wandb_lock(self, *, patience: float = 0.0) -> FileLock:
        """Held by the process that sends the run to W&B, on any of its threads. Two would send each step twice."""
        return FileLock(self.path / ".wandb.lock", timeout=patience, thread_local=False)

    def is_locked(self, *, patience: float = 0.0) -> bool:
        try:
            with self.lock(patience=patience):
                return False
        except Timeout:
            return True
        except OSError:  # a folder that cannot be written to is not being trained
            return False

    def write_record(self, record: Record, *, durable: bool = False) -> None:
        replace_file(self.record_path, record.model_dump_json(indent=2).encode() + b"\n", durable=durable)

    def write_config(self, config: Config, *, durable: bool = False) -> None:
        replace_file(self.config_path, config_to_yaml(config).encode(), durable=durable)

    def note(self, text: str) -> None:
        with self.log_path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{timestamp()} {text}\n")

    def warn(self, text: str) -> None:
        self.note(text)
        print(f"{self.path}: {text}.", file=sys.stderr)

    def metric_lines(self) -> list[bytes]:
        """The whole lines. A last line that is torn, or still being written, is left out."""
        try:
            return self.metrics_path.read_bytes().split(b"\n")[:-1]
        except OSError as error:
            raise UserError(f"Cannot read {self.metrics_path}. {describe(error)}") from None

    def metrics(self) -> list[dict[str, Any]]:
        rows = []
        for number, line in enumerate(self.metric_lines(), 1):
            try:
                rows.append(json.loads(line))
            except ValueError:
                raise UserError(f"Line {number} of {self.metrics_path} is not JSON.") from None
        return rows


def find_runs(folder: Path) -> list[Run]:
    """The runs in a run folder, a study, or any folder above them."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    runs = [Run(path.parent) for path in folder.rglob("run.json")]
    if not runs:
        raise UserError(f"{folder} holds no runs: there is no run.json in or below it.")
    return sorted(runs, key=lambda run: (run.path.parent, len(run.path.name), run.path.name))


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
