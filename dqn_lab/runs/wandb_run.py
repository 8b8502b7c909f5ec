"""One run folder as one W&B run."""

import json
import os
import shutil
from pathlib import Path
from typing import Literal

import wandb

from dqn_lab.config.identity import config_folder, env_label, variant_label
from dqn_lab.config.parsing import dump_config
from dqn_lab.runs.folder import Run

Mode = Literal["online", "offline"]

# W&B gets the config and the curves. It gathers nothing by itself: no code, console, host or packages.
SETTINGS = {
    "console": "off",
    "disable_code": True,
    "disable_git": True,
    "disable_job_creation": True,
    "finish_timeout": 30.0,
    "finish_timeout_raises": True,
    "init_timeout": 30.0,
    "silent": True,
    "symlink": False,
    "x_disable_machine_info": True,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
}


def is_logged_in() -> bool:
    """Never prompts, and asks no server."""
    os.environ["WANDB_SILENT"] = "true"  # or login looks the user up online
    return wandb.login(prompt=False, verify=False)


class WandbRun:
    """W&B's step is the environment step, and only the steps that it lacks are sent, so none repeats."""

    def __init__(self, run: Run, mode: Mode) -> None:
        config = run.config()
        if mode == "offline":
            # An offline run cannot be continued, so it is written again from the first line.
            shutil.rmtree(run.path / "wandb", ignore_errors=True)
        self._run, self._lines = run, _NewLines(run.metrics_path)
        self._wandb = wandb.init(
            mode=mode,
            dir=run.path,
            id=run.record().id,
            resume="allow" if mode == "online" else None,
            reinit="create_new",
            project=config.wandb.project,
            entity=config.wandb.entity,
            group=config_folder(config).as_posix(),
            name=f"{variant_label(config)} seed-{config.seed[0]}",
            tags=[env_label(config), variant_label(config)],
            config={key: value for key, value in dump_config(config).items() if key != "out"},
            settings=SETTINGS,
        )
        self._next_step = self._wandb.step
        self._wandb.define_metric("*", step_metric="step")
        self.project_url = self._wandb.project_url if mode == "online" else None

    def send_new_lines(self) -> None:
        for line in map(json.loads, self._lines.read()):
            if line["step"] >= self._next_step:
                self._wandb.log(line, step=line["step"], commit=True)
                self._next_step = line["step"] + 1

    def finish(self) -> None:
        record = self._run.record()
        self.send_new_lines()
        self._wandb.summary.update(record.model_dump(include={"status", "eval_return", "weights_sha256", "error"}))
        self._wandb.finish(exit_code=int(record.status != "finished"))


class _NewLines:
    """Follows a file that grows, and that a resume may cut back and write again."""

    def __init__(self, path: Path) -> None:
        self._path, self._last_line, self._last_line_at = path, b"", 0

    def read(self) -> list[bytes]:
        with self._path.open("rb") as file:
            file.seek(self._last_line_at)
            if file.read(len(self._last_line)) != self._last_line:
                self._last_line, self._last_line_at = b"", file.seek(0)
            lines = [line for line in file.read().splitlines(keepends=True) if line.endswith(b"\n")]
        for line in lines:
            self._last_line, self._last_line_at = line, self._last_line_at + len(self._last_line)
        return lines
