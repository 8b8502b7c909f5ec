"""A study as data frames, for analyses of the user's own."""

from collections.abc import Sequence
from pathlib import Path
from warnings import warn

import pandas as pd

from dqn_lab.analysis.labels import split_settings
from dqn_lab.analysis.scores import score_runs
from dqn_lab.analysis.study import Study, read_study
from dqn_lab.errors import UserError


def runs_frame(folders: Sequence[Path]) -> pd.DataFrame:
    study = _read_with_warnings(folders)
    settings = [split_settings(result.config)[0] | group.settings for group in study.groups for result in group.results]
    return score_runs(study).join(pd.DataFrame(settings))


def curves_frame(folders: Sequence[Path]) -> pd.DataFrame:
    frames = []
    for group in _read_with_warnings(folders).groups:
        for result in group.results:
            if result.problem:
                continue
            names = {"env": group.env, "variant": group.variant, "seed": result.seed}
            try:
                frames.append(pd.DataFrame([names | line for line in result.run.metrics()]))
            except UserError as error:
                warn(str(error), stacklevel=3)
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=["env", "variant", "seed", "step"])


def _read_with_warnings(folders: Sequence[Path]) -> Study:
    study = read_study(folders)
    for note in study.notes:
        warn(note, stacklevel=4)
    return study
