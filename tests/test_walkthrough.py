"""The commands of docs/walkthrough.md, in order and at a small size."""

import re
import shlex
from pathlib import Path

from processes import in_process, runs_in

PAGE = Path(__file__).parents[1] / "docs/walkthrough.md"
SMALLER = "train.steps=400 train.warmup=200 eval.every=200 eval.episodes=2 launch.workers=1 wandb.mode=disabled"


def test_a_newcomer_gets_from_a_first_run_to_a_reproduction(capsys):
    printed = {}
    for line in re.findall(r"^dqn-lab (.*)$", PAGE.read_text(encoding="utf-8"), re.MULTILINE):
        verb, *words = shlex.split(line)
        words = [str(next(Path().glob(word))) if "*" in word else word for word in words]
        assert in_process(" ".join([verb, *SMALLER.split() * (verb == "train"), *words])) == 0, line
        printed[verb] = capsys.readouterr().out
    assert [run.status() for run in runs_in("runs/study")] == ["finished"] * 30
    assert "against nstep" in printed["compare"]
    assert Path("runs/study/report/report.html").exists()
    assert "identical" in printed["reproduce"]
