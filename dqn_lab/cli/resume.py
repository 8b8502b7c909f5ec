"""`dqn-lab resume`: finish a run, a study or a search, from its saved configs and through the launcher that it used."""

from argparse import ArgumentParser
from pathlib import Path

_OVERRIDES = '"seed=range(20)" adds seeds; train.steps=N trains further; also wandb.*, checkpoint.*, launch.*, device'


def main(arguments: list[str]) -> int:
    parser = ArgumentParser("dqn-lab resume", description=__doc__)
    parser.add_argument("folder", type=Path, help="a run, a study, a search, or a folder above several")
    parser.add_argument("overrides", nargs="*", help=_OVERRIDES)
    parser.add_argument("--dry-run", action="store_true", help="list what would train, and stop")
    given = parser.parse_intermixed_args(arguments)
    overrides = given.overrides + ["--dry-run"] * given.dry_run

    from dqn_lab.config.compose import options_from
    from dqn_lab.sweep.amending import Amendments
    from dqn_lab.sweep.journal import Journal
    from dqn_lab.sweep.launcher import launcher_for
    from dqn_lab.sweep.resuming import entries_to_resume, runs_and_searches
    from dqn_lab.sweep.study import by_config, by_study

    runs, searches = runs_and_searches(given.folder)
    is_finished = True
    if runs:
        amendments = Amendments.parse(overrides)
        studies = by_study(entries_to_resume(runs, amendments))

        from dqn_lab.sweep.launch import compare_afterwards, launch

        for study, entries in studies.items():  # each has its own launcher
            with launcher_for(amendments.for_the_command, as_in=study) as launcher:
                options = options_from(launcher.composed).launch
                is_finished &= launch(entries, options, command=["dqn-lab", "resume", *arguments], launcher=launcher)
            if len(by_config(entries)) > 1 and not all(entry.is_kept for entry in entries):  # a sweep has ended
                compare_afterwards(entries, options)
    for search in searches:
        from dqn_lab.cli import train

        is_finished &= train.main(Journal.read(search).arguments_to_resume([*overrides, f"out={search}"])) == 0
    return int(not is_finished)
