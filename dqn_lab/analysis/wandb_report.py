"""A comparison as one W&B run, in the project of the study's runs."""

import tempfile
from pathlib import Path

import wandb

from dqn_lab.analysis.comparison import Comparison
from dqn_lab.analysis.figures.canvas import Picture
from dqn_lab.errors import UserError, describe
from dqn_lab.runs.wandb_run import SETTINGS, is_logged_in


def send_report(comparison: Comparison, pictures: list[Picture], out: Path) -> str:
    """Send the summary, the verdicts and the figures, and return the run's address."""
    if not is_logged_in():
        raise UserError("The report is written, but W&B is logged out or off. Run wandb login, and unset WANDB_MODE.")
    numbers = comparison.summary.set_index(["env", "variant"]).stack().dropna()
    summary: dict[str, object] = {"/".join(key): value for key, value in zip(numbers.index, numbers, strict=True)}
    for row in comparison.verdicts.itertuples():
        summary[f"{row.env}/{row.variant}/{row.metric}_verdict"] = row.verdict
    where = comparison.study.results[0].config.wandb
    try:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            wandb.init(
                mode="online",
                dir=scratch,
                reinit="create_new",
                project=where.project,
                entity=where.entity,
                job_type="comparison",
                name=f"comparison of {comparison.study.folders[0].resolve().name}",
                config={"baseline": comparison.baseline},
                settings=SETTINGS,
            ) as run,
        ):
            run.log({item.name: wandb.Image(str(out / item.path), caption=item.title) for item in pictures})
            run.summary.update(summary)
            for name in ("summary.csv", "verdicts.csv", "overall.csv"):
                run.save(out / name, base_path=out, policy="now")
            return str(run.url)
    except Exception as error:
        raise UserError(f"The report is written, but W&B did not take it. {describe(error)}") from None
