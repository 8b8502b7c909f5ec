"""Random and human scores for Atari's games, as DeepMind's dqn_zoo lists them."""

import csv
import re
from functools import cache
from importlib.resources import files


def random_and_human(env_id: str) -> tuple[float, float] | None:
    """`None` for what is not one of the 57 games."""
    found = re.fullmatch(r"(?:.*:)?(?:ALE/(\w+)|(\w+)NoFrameskip)-v\d+", env_id)
    return _scores().get((found[1] or found[2]).lower()) if found else None


@cache
def _scores() -> dict[str, tuple[float, float]]:
    rows = csv.DictReader((files("dqn_lab.analysis") / "atari_scores.csv").read_text(encoding="utf-8").splitlines())
    return {row["game"].replace("_", ""): (float(row["random"]), float(row["human"])) for row in rows}
