"""The typed config. `conf/config.yaml` holds every default and says what each setting means.

A field added after format 1 takes a default here: the value that older saved configs meant.
Identities leave such defaults out, so older runs keep their folder names.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, JsonValue

from dqn_lab.config.fields import (
    AnyCase,
    Integer,
    OneOrMany,
    Positive,
    PositiveSteps,
    Real,
    Seed,
    Share,
    Size,
    Steps,
    Text,
    named_part,
)
from dqn_lab.errors import UserError

MAX_RUNS = 20_000  # in one command

HEADS = ("scalar", "categorical", "quantile", "implicit")
TORSOS = ("auto", "mlp", "minatar", "nature", "impala", "efficient")
SAMPLERS = ("uniform", "prioritized", "rank")


class Section:
    __pydantic_config__ = ConfigDict(extra="forbid")


@dataclass(frozen=True, kw_only=True)
class WrapperConfig(Section):
    name: Text
    kwargs: dict[str, JsonValue]


def _wrapper(value: Any) -> Any:
    """A bare name will do for a wrapper with no arguments."""
    return {"kwargs": {}, **value} if isinstance(value, dict) else {"name": value, "kwargs": {}}


@dataclass(frozen=True, kw_only=True)
class AtariConfig(Section):
    life_loss: bool
    noop_max: Annotated[Integer, Field(ge=0, le=10_000)]


@dataclass(frozen=True, kw_only=True)
class EnvConfig(Section):
    id: Text
    kwargs: dict[str, JsonValue]
    wrappers: Annotated[tuple[Annotated[WrapperConfig, BeforeValidator(_wrapper)], ...], OneOrMany]
    num_envs: Annotated[Integer, Field(ge=1, le=4096)]
    stack: Annotated[Integer, Field(ge=1, le=256)] | None
    clip_rewards: bool | None
    atari: AtariConfig
    dynamics: Annotated[Literal["compiled", "gymnasium"], AnyCase] = "gymnasium"


@dataclass(frozen=True, kw_only=True)
class EpsilonConfig(Section):
    start: Share
    end: Share
    fraction: Share
    steps: Steps | None
    zipf: Annotated[Real, Field(gt=1, le=100)] | None


@dataclass(frozen=True, kw_only=True)
class MunchausenConfig(Section):
    scale: Share
    temperature: Annotated[Real, Field(ge=1e-6)]
    floor: Annotated[Real, Field(le=0)]


def _word(value: str) -> str:
    if not re.fullmatch(r"[a-z0-9_]{1,24}", value):
        raise ValueError("should be at most 24 letters, digits and underscores")
    return value


Word = Annotated[str, AnyCase, AfterValidator(_word)]  # fit for a folder's name


@dataclass(frozen=True, kw_only=True)
class RecipeConfig(Section):
    """A named combination. A run keeps the switches that the name stood for, so its label outlives a later retuning."""

    name: Word
    switches: Annotated[tuple[Word, ...], Field(max_length=16), OneOrMany]


@dataclass(frozen=True, kw_only=True)
class AlgoConfig(Section):
    gamma: Share
    n_step: Annotated[Integer, Field(ge=1, le=1000)]
    double: bool
    head: Annotated[str, named_part(*HEADS)]
    kwargs: dict[str, JsonValue]
    loss: Annotated[Literal["mse", "huber"], AnyCase]
    atoms: Annotated[Integer, Field(ge=2, le=4096)]
    v_min: Annotated[Real, Field(ge=-1e30, le=1e30)] | None
    v_max: Annotated[Real, Field(ge=-1e30, le=1e30)] | None
    quantiles: Annotated[Integer, Field(ge=1, le=1024)]
    kappa: Annotated[Real, Field(ge=1e-6)]
    munchausen: bool
    soft: MunchausenConfig
    epsilon: EpsilonConfig
    recipe: RecipeConfig | None = None

    def __post_init__(self) -> None:
        if self.v_min is not None and self.v_max is not None and self.v_min >= self.v_max:
            raise UserError(f"algo.v_min={self.v_min:g} must be below algo.v_max={self.v_max:g}.")
        if self.head == "categorical" and (self.v_min is None) != (self.v_max is None):
            raise UserError("Set both algo.v_min and algo.v_max, or make both null so that each seed finds its own.")


@dataclass(frozen=True, kw_only=True)
class NetworkConfig(Section):
    torso: Annotated[str, named_part(*TORSOS)]
    kwargs: dict[str, JsonValue]
    hidden: Annotated[tuple[Size, ...], Field(max_length=64), OneOrMany]
    dueling: bool
    stream_layers: Annotated[Integer, Field(ge=0)]
    noisy: bool
    noise: Annotated[Literal["factorised", "independent"], AnyCase]
    sigma0: Annotated[Real, Field(ge=0)]
    layer_norm: bool
    standardize: bool

    def __post_init__(self) -> None:
        if self.stream_layers > len(self.hidden):
            raise UserError(
                f"network.stream_layers={self.stream_layers} must be at most {len(self.hidden)}, "
                "the number of widths in network.hidden."
            )


@dataclass(frozen=True, kw_only=True)
class BufferConfig(Section):
    sampler: Annotated[str, named_part(*SAMPLERS)]
    kwargs: dict[str, JsonValue]
    capacity: Annotated[Integer, Field(ge=1, le=10**12)]
    alpha: Annotated[Real, Field(ge=0, le=4)]
    beta: Share
    epsilon: Annotated[Real, Field(ge=1e-30)]


@dataclass(frozen=True, kw_only=True)
class TrainConfig(Section):
    steps: PositiveSteps
    earlier_budgets: Annotated[tuple[PositiveSteps, ...], Field(max_length=1000)]
    warmup: Steps
    every: Annotated[Real, Field(ge=0.001)]
    batch_size: Size
    target_every: PositiveSteps
    tau: Annotated[Real, Field(gt=0, le=1)]
    optimizer: Annotated[Literal["adam", "rmsprop"], AnyCase]
    optimizer_eps: Annotated[Real, Field(ge=1e-30)]
    lr: Annotated[Real, Field(ge=0)]
    lr_schedule: Annotated[Literal["constant", "linear", "cosine"], AnyCase]
    max_grad_norm: Positive | None
    precision: Annotated[Literal["fp32", "bf16"], AnyCase]

    def __post_init__(self) -> None:
        if list(self.budgets) != sorted(set(self.budgets)):
            raise UserError(f"train.earlier_budgets must ascend, and stay below train.steps={self.steps}.")
        if self.warmup + self.every > self.budgets[0]:
            raise UserError(
                f"train.warmup={self.warmup} and train.every={self.every:g} leave no update within "
                f"train.steps={self.budgets[0]}. Lower train.warmup or raise train.steps."
            )

    @property
    def budgets(self) -> tuple[int, ...]:
        return (*self.earlier_budgets, self.steps)


@dataclass(frozen=True, kw_only=True)
class EvalConfig(Section):
    every: Steps
    episodes: Annotated[Integer, Field(ge=1, le=10**6)]
    epsilon: Share
    max_steps: PositiveSteps


@dataclass(frozen=True, kw_only=True)
class LogConfig(Section):
    every: PositiveSteps


@dataclass(frozen=True, kw_only=True)
class CheckpointConfig(Section):
    every_seconds: Annotated[Real, Field(ge=0)] | None
    keep: bool


@dataclass(frozen=True, kw_only=True)
class WandbConfig(Section):
    mode: Annotated[Literal["auto", "online", "offline", "disabled"], AnyCase]
    project: Text
    entity: Text | None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[^/\\#?%:]{1,128}", self.project):
            raise UserError("wandb.project must have at most 128 characters, and none of / \\ # ? % :")


@dataclass(frozen=True, kw_only=True)
class Config(Section):
    seed: Annotated[tuple[Seed, ...], Field(max_length=MAX_RUNS), OneOrMany]
    out: Text | None
    device: Annotated[str, AnyCase]
    threads: Annotated[Integer, Field(ge=1, le=1024)]
    cuda_graphs: bool = False
    env: EnvConfig
    algo: AlgoConfig
    network: NetworkConfig
    buffer: BufferConfig
    train: TrainConfig
    eval: EvalConfig
    log: LogConfig
    checkpoint: CheckpointConfig
    wandb: WandbConfig

    def __post_init__(self) -> None:
        if not self.seed:
            raise UserError('seed is empty. Give one, as in seed=0, or several, as in "seed=[0,1,2]".')
        seed, count = Counter(self.seed).most_common(1)[0]
        if count > 1:
            raise UserError(f"seed lists {seed} more than once. Give each seed once.")
        if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d*))?", self.device):
            raise UserError(f"device={self.device} should be auto, cpu, cuda or cuda:N.")
        if self.network.noisy and self.algo.epsilon.zipf:
            raise UserError(
                "algo.epsilon.zipf holds ε-greedy's random actions, and under network.noisy there are none. "
                "Add algo.epsilon.zipf=null."
            )
        for key, name, kwargs in (
            ("algo", self.algo.head, self.algo.kwargs),
            ("network", self.network.torso, self.network.kwargs),
            ("buffer", self.buffer.sampler, self.buffer.kwargs),
        ):
            if kwargs and ":" not in name:
                raise UserError(f"{key}.kwargs is for a part of your own, and {name} is built in.")
        if self.buffer.capacity < (pending := self.algo.n_step * self.env.num_envs):
            raise UserError(
                f"buffer.capacity={self.buffer.capacity} must be at least algo.n_step × env.num_envs = {pending}."
            )

    def each_seed(self) -> "list[Config]":
        return [replace(self, seed=(seed,)) for seed in self.seed]

    @property
    def replay_size(self) -> int:
        """The most transitions that one seed will ever hold: a short run needs less than the capacity."""
        return min(self.buffer.capacity, self.train.steps + self.algo.n_step * self.env.num_envs)
