"""`dqn-lab reproduce`: run a run, a study or a bare config.yaml again, in a new folder, and check the result."""

from argparse import ArgumentParser
from pathlib import Path


def main(arguments: list[str]) -> int:
    parser = ArgumentParser("dqn-lab reproduce", description=__doc__)
    parser.add_argument("path", type=Path, help="a run, a study or a config.yaml")
    parser.add_argument("overrides", nargs="*", help="out=FOLDER, or any setting, as in train.lr=1e-3")
    parser.add_argument("--dry-run", action="store_true", help="list what would train, and stop")
    given = parser.parse_intermixed_args(arguments)

    from dqn_lab.config.compose import options_from
    from dqn_lab.sweep.amending import Amendments
    from dqn_lab.sweep.launcher import launcher_for
    from dqn_lab.sweep.reproducing import plan_reruns, verdict

    amendments = Amendments.parse(given.overrides + ["--dry-run"] * given.dry_run)
    reruns = plan_reruns(given.path, amendments)

    from dqn_lab.sweep.launch import launch

    with launcher_for(amendments.for_the_command) as launcher:
        options = options_from(launcher.composed).launch
        launch(list(reruns), options, command=["dqn-lab", "reproduce", *arguments], launcher=launcher)
    if options.dry_run:
        return 0
    is_well, lines = verdict(reruns)
    print("\n".join(lines))
    return int(not is_well)
