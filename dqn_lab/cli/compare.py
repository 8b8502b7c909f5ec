"""`dqn-lab compare`: which variant is better, by how much, and how sure that is."""

from argparse import ArgumentParser
from pathlib import Path


def main(arguments: list[str]) -> int:
    parser = ArgumentParser("dqn-lab compare", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="studies, or any folders that hold runs")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="where the files go; by default report in the first DIR"
    )
    parser.add_argument("--baseline", metavar="NAME", help="the variant to test against; by default the plainest")
    parser.add_argument("--wandb", action="store_true", help="also send the summary and the figures to W&B")
    given = parser.parse_intermixed_args(arguments)

    from dqn_lab.analysis.report import compare_study

    compare_study(given.folders, given.out, baseline=given.baseline, wandb=given.wandb)
    return 0
