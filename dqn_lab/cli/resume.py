"""`dqn-lab resume`: finish a run, a study or a search, from its saved configs and through the launcher that it used."""

from argparse import ArgumentParser
from pathlib import Path

_OVERRIDES = '"seed=range(20)" adds seeds; train.steps=N trains further; also wandb.*, checkpoint.*, launch.*, device'


def main(arguments: list[str]) -> int:
    parser = ArgumentParser("dqn-lab resume", description=__doc__)
    parser.add_argument("folder", type=Path, help="a run, a study or a search")
    parser.add_argument("overrides", nargs="*", help=_OVERRIDES)
    parser.add_argument("--dry-run", action="store_true", help="list what would train, and stop")
    given = parser.parse_intermixed_args(arguments)
    overrides = given.overrides + ["--dry-run"] * given.dry_run

    if (given.folder / "search.json").exists():
        from dqn_lab.cli import train
        from dqn_lab.sweep.search import JOURNAL, Journal

        earlier = Journal.read(given.folder / JOURNAL).command[2:]
        return train.main([*earlier, *overrides, f"out={given.folder}"])

    from dqn_lab.config.compose import options_from
    from dqn_lab.runs.folder import find_runs
    from dqn_lab.sweep.amending import Amendments
    from dqn_lab.sweep.launcher import launcher_for
    from dqn_lab.sweep.resuming import entries_to_resume

    amendments = Amendments.parse(overrides)
    entries = entries_to_resume(find_runs(given.folder), amendments)

    from dqn_lab.sweep.launch import launch

    with launcher_for(amendments.for_the_command, as_in=entries[0].study) as launcher:
        options = options_from(launcher.composed).launch
        return int(not launch(entries, options, command=["dqn-lab", "resume", *arguments], launcher=launcher))
