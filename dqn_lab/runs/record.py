"""What `run.json` holds."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

FORMAT = 1

Status = Literal["pending", "running", "finished", "interrupted", "failed"]


class Sitting(BaseModel):
    """One stretch of training by one process. A run that was never resumed has one."""

    started: str
    from_step: int
    pack: tuple[int, ...]
    provenance: dict[str, Any]
    restarted_episodes: int = 0  # environments that could not be brought back to where they were


class Record(BaseModel):
    model_config = ConfigDict(extra="allow")  # what a later version adds within the format is kept

    format: int = FORMAT
    id: str  # random; the run's id in W&B too
    status: Status = "pending"
    seed: int
    config_digest: str  # tells when config.yaml has been edited
    step: int = 0
    updates: int = 0
    train_return: float | None = None  # the latest train/return
    eval_return: float | None = None  # of the final policy
    weights_sha256: str | None = None  # of policy.safetensors
    start_distribution: dict[str, list[float]] | None = None  # a distributional head's atoms and probabilities
    error: str | None = None
    diverged: bool = False  # failed by its own learning, and not through the environment or the machine
    pack: tuple[int, ...] = ()  # the seeds that it trained with
    task: dict[str, Any]
    command: list[str]
    created: str
    ended: str | None = None
    timings: dict[str, float] = {}  # seconds, for the whole pack
    provenance: dict[str, Any] = {}  # of the latest sitting
    sittings: list[Sitting] = []

    @property
    def is_over(self) -> bool:
        """Training again would add nothing: a seed that diverged would diverge again."""
        return self.status == "finished" or self.diverged
