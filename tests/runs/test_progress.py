import re

from processes import wait_for

from dqn_lab.sweep.study import saved_entry
from dqn_lab.terminal.progress import following


def test_a_narrow_terminal_keeps_the_bars_and_the_figures(train, monkeypatch, capsys):
    runs = [*train("algo=rainbow network.noisy=false"), *train()]
    for run in runs:
        run.write_record(run.record().model_copy(update={"status": "running", "step": 300, "train_return": 123.5}))
    for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": "64"}.items():
        monkeypatch.setenv(name, value)
    shown = []
    with following(list(map(saved_entry, runs))):
        wait_for(lambda: shown.append(capsys.readouterr().out) or "rainbow" in "".join(shown))
    text = re.sub(r"\x1b\[[0-9;?]*\w", "", "".join(shown))
    assert "━━━━━" in text
    assert "123.5" in text
