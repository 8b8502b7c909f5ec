"""`dqn-lab sync`: send runs to Weights & Biases from their folders. It is safe to repeat."""

from argparse import ArgumentParser
from pathlib import Path

from dqn_lab.errors import UserError, describe


def main(arguments: list[str]) -> int:
    parser = ArgumentParser("dqn-lab sync", description=__doc__)
    parser.add_argument("folder", type=Path, help="a run or a study")
    folder = parser.parse_args(arguments).folder

    from filelock import Timeout

    from dqn_lab.runs.folder import find_runs
    from dqn_lab.runs.wandb_run import WandbRun, is_logged_in

    runs = [run for run in find_runs(folder) if run.record().status != "pending"]
    if not is_logged_in():
        raise UserError("W&B is logged out or switched off. Run wandb login, and unset WANDB_MODE.")
    for run in runs:
        try:
            with run.wandb_lock():
                WandbRun(run, "online").finish()
        except Timeout:
            print(f"left {run.path} to the process that is sending it")
            continue
        except Exception as error:
            raise UserError(f"W&B did not take {run.path}. {describe(error)}") from None
        print(f"sent {run.path}")
    return 0
