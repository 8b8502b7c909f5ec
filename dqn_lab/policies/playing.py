"""Evaluating a trained policy again."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from dqn_lab.config.parsing import dump_config, parse_config
from dqn_lab.errors import UserError, describe
from dqn_lab.policies.trained import TrainedPolicy
from dqn_lab.policies.video import filmed_env
from dqn_lab.training.evaluation import Episodes, evaluate
from dqn_lab.training.machine import repeatable_arithmetic


def play(
    trained: TrainedPolicy, *, episodes: int | None, epsilon: float | None, seed: int | None, video: Path | None
) -> Episodes:
    """What is `None` stays as it was in the run's last evaluation, which is then repeated exactly."""
    data = dump_config(replace(trained.config, device="cpu"))
    data["eval"] |= {
        key: value for key, value in {"episodes": episodes, "epsilon": epsilon}.items() if value is not None
    }
    config = parse_config(data if seed is None else data | {"seed": seed})
    step = trained.run.record().step
    with (
        repeatable_arithmetic(config),
        filmed_env(config.env, trained.policy.task, video) if video else nullcontext() as first_env,
    ):
        try:
            return evaluate(trained.policy, config, seed=config.seed[0], step=step, first_env=first_env)
        except UserError:
            raise
        except Exception as error:
            raise UserError(f"An episode of {config.env.id} failed. {describe(error)}") from None
