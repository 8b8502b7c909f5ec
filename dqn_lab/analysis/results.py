"""What a comparison needs of one run folder, whatever state the folder is in."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from dqn_lab.config.schema import Config
from dqn_lab.errors import UserError, describe
from dqn_lab.runs.folder import Run
from dqn_lab.runs.record import Record

_CURVES = ("eval/return", "eval/q_start", "eval/q_bias", "train/return", "train/epsilon", "train/sigma", "time/elapsed")


class Curve(NamedTuple):
    steps: np.ndarray
    values: np.ndarray

    def at(self, steps: np.ndarray) -> np.ndarray:
        """Straight lines between the points, and level beyond the ends."""
        values: np.ndarray = np.interp(steps, self.steps, self.values)
        return values


@dataclass(frozen=True)
class Result:
    run: Run
    config: Config
    status: str  # the run's own, or `diverged` or `unreadable`
    record: Record | None = None
    curves: dict[str, Curve] = field(default_factory=dict)
    problem: str | None = None  # what could not be read

    @property
    def seed(self) -> int:
        return self.config.seed[0]

    @property
    def counts(self) -> bool:
        """Whether the outcome is the variant's own doing. Other runs are missing, and have no score."""
        return self.status in ("finished", "diverged")

    @property
    def start_distribution(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The returns that a distributional head expects from the start, and their probabilities."""
        learned = (self.record and self.record.start_distribution) or {}
        atoms, probabilities = (np.array(learned.get(key, [])) for key in ("atoms", "probabilities"))
        return (atoms, probabilities) if len(atoms) == len(probabilities) > 1 else None

    @property
    def code(self) -> str:
        """The fingerprint of the source; of each, if the run was resumed under another."""
        return "+".join(dict.fromkeys(map(_fingerprint, self._provenances())))

    @property
    def versions(self) -> set[tuple[str, str]]:
        return {pair for made_by in self._provenances() for pair in made_by.get("versions", {}).items()}

    def _provenances(self) -> list[dict[str, Any]]:
        if self.record is None:
            return []
        return [sitting.provenance for sitting in self.record.sittings] or [self.record.provenance]

    def own_seconds(self, pack_seconds: Any) -> Any:
        """This seed's share of the pack's time."""
        return pack_seconds / max(len(self.record.pack) if self.record else 1, 1)


def read_result(run: Run) -> Result:
    """Raises only if the config is unreadable, since then nothing says which variant the run is of."""
    config = run.config()
    try:
        # In this order, a run that ends between the two reads is still only seen as running.
        status, record = run.status(), run.record()
        if status == "finished" and not (record.eval_return is not None and math.isfinite(record.eval_return)):
            raise UserError(f"{run.record_path} is finished, but has no eval_return.")
    except UserError as error:
        return Result(run, config, "unreadable", problem=f"{error} The run is missing.")
    if status != "finished" and not record.diverged:
        return Result(run, config, status, record)

    curves, problem = {}, None
    try:
        curves = _read_curves(run, until=None if record.diverged else record.step)
    except UserError as error:
        problem = f"{error} The run's final return counts, and its curves do not."
    return Result(run, config, "diverged" if record.diverged else status, record, curves, problem)


def _read_curves(run: Run, *, until: int | None) -> dict[str, Curve]:
    lines, curves = run.metrics(), {}
    try:
        for key in _CURVES:
            if points := {line["step"]: line[key] for line in lines if key in line}:
                curves[key] = Curve(*np.asarray_chkfinite(sorted(points.items()), float).T)
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"Cannot read {run.metrics_path}. {describe(error)}") from None
    if until is not None and ("eval/return" not in curves or curves["eval/return"].steps[-1] < until):
        raise UserError(f"{run.metrics_path} ends before the run does.")
    return curves


def _fingerprint(provenance: dict[str, Any]) -> str:
    """dqn_lab's, then that of each of the user's own modules."""
    own = (digest[:4] for _, digest in sorted(provenance.get("own_code", {}).items()))
    return ".".join([str(provenance.get("code", ""))[:8], *own])
