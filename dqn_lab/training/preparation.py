"""From a config to its run folders. Every check comes before anything is written."""

from dataclasses import replace

from dqn_lab.config.schema import Config
from dqn_lab.envs.making import inspect_task, with_registered_id
from dqn_lab.runs.folder import Run, create_runs, new_study_path


def prepare_runs(config: Config, *, command: list[str]) -> list[Run]:
    config = replace(config, env=with_registered_id(config.env), out=config.out or str(new_study_path()))
    task = inspect_task(config.env)

    from dqn_lab.training import machine  # torch takes a second to import: the checks above go first

    config = machine.with_resolved_device(config, task)
    machine.require_memory(config, task)
    return create_runs(config, task, command=command)
