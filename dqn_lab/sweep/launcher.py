"""Handing packs to an ordinary Hydra launcher."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, flag_override

from dqn_lab.config.compose import composing, quoted
from dqn_lab.config.saved import read_yaml, to_yaml
from dqn_lab.errors import UserError, suggest
from dqn_lab.runs.files import replace_file
from dqn_lab.sweep.job import Jobs
from dqn_lab.sweep.workers import Order

_SAVED = "launcher.yaml"
_SHORTEST_SITTING_SECONDS = 120  # Slurm may send its warning a minute early, and a job takes a while to start


@dataclass(frozen=True)
class Launcher:
    context: HydraContext
    composed: DictConfig

    @property
    def settings(self) -> DictConfig:
        settings: DictConfig = self.composed.hydra.launcher
        return settings

    @property
    def is_basic(self) -> bool:
        """Hydra's default, which runs its jobs in this process. It gets one job, with every pack."""
        return str(self.settings._target_).endswith(".BasicLauncher")

    @property
    def is_slurm(self) -> bool:
        return str(self.settings._target_).endswith(".SlurmLauncher")

    def require_usable_slurm(self) -> None:
        minutes, delay = self.settings.timeout_min, self.settings.signal_delay_s
        if 60 * minutes - delay < _SHORTEST_SITTING_SECONDS:
            raise UserError(
                f"With hydra.launcher.timeout_min={minutes} and signal_delay_s={delay}, a job would be requeued "
                f"as soon as it starts. Leave it at least {_SHORTEST_SITTING_SECONDS} s between the two."
            )
        if not shutil.which("sbatch"):
            raise UserError("There is no Slurm here: sbatch is missing. To train here, add hydra/launcher=basic.")

    def launch(self, study: Path, orders: list[Order], *, workers: int, threads: int) -> None:
        """Run the orders, `workers` to a job, and wait for them."""
        if not self.is_basic:
            saved = OmegaConf.to_container(self.settings)  # unresolved: the study may move
            replace_file(study / _SAVED, to_yaml(saved).encode())
        (study / ".launch").mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=study / ".launch")).absolute()
        size = len(orders) if self.is_basic else workers
        jobs, overrides = Jobs(folder, workers, self.is_slurm), []
        for number, first in enumerate(range(0, len(orders), size)):
            jobs.write(number, orders[first : first + size])
            overrides.append([f"+job={number}", f"hydra.sweep.dir={quoted(str(folder))}", "hydra.sweep.subdir=."])

        with flag_override(self.composed.hydra, "readonly", False):
            self.composed.hydra.sweep.dir = str(folder)
            if self.is_slurm:
                self.settings.cpus_per_task = max(self.settings.cpus_per_task or 1, workers * threads)
        plugin = Plugins.instance().instantiate_launcher(self.context, jobs, self.composed)
        try:
            for result in plugin.launch(overrides, initial_job_idx=0):
                _ = result.return_value  # raises what the job raised
        finally:
            if self.is_basic:  # the others leave their logs there
                shutil.rmtree(folder)


@contextmanager
def launcher_for(overrides: Sequence[str], *, as_in: Path | None = None) -> Iterator[Launcher]:
    """The launcher for a command that Hydra did not start: the one that the study `as_in` used, unless overridden."""
    is_chosen = any(override.startswith("hydra/launcher=") for override in overrides)
    if as_in and (as_in / _SAVED).exists() and not is_chosen:
        saved = read_yaml(as_in / _SAVED)
        changes = [override for override in overrides if override.lstrip("+").startswith("hydra.launcher.")]
        overrides = [override for override in overrides if override not in changes]
        for change in changes:  # a slip would be saved, and fail every later launch
            if (name := change.partition("=")[0].split(".")[2]) not in saved:
                raise UserError(f"Unknown setting hydra.launcher.{name}.{suggest(name, saved)}")
    else:
        saved, changes = None, []
    with composing(overrides) as composed:
        if saved:
            with flag_override(composed.hydra, ["readonly", "struct"], [False, False]):
                composed.hydra.launcher = OmegaConf.create(saved)
                composed.merge_with_dotlist([change.lstrip("+") for change in changes])
        yield Launcher(HydraContext(GlobalHydra.instance().config_loader(), Callbacks(composed)), composed)
