"""The command, and the files that it writes."""

import csv
import os
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pandas as pd
import pytest
from analysis.invented import VARIANTS, compared, invent, invent_sweep
from markdown_it import MarkdownIt
from matplotlib.backends.backend_agg import FigureCanvasAgg
from selenium import webdriver

from dqn_lab.analysis.figures.gallery import drawings, house_style
from dqn_lab.analysis.formats import to_csv
from dqn_lab.analysis.report import compare_study
from dqn_lab.analysis.tables import Table
from dqn_lab.analysis.terminal import show_comparison
from dqn_lab.errors import UserError

FIGURES = (
    "learning_curves learning_by_variant learning_by_time intervals overall profiles ablation values exploration "
    "distributions"
)
ODD = r"<img/src=x>|$\bad{$_%&#"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """8 variants on 2 tasks with 10 seeds, compared by the real command."""
    study = tmp_path_factory.mktemp("sweep") / "my study"
    invent_sweep(study)
    line = [sys.executable, "-X", "importtime", "-m", "dqn_lab", "compare", study]
    return study, subprocess.run(line, capture_output=True, text=True, check=True)


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium") or shutil.which("google-chrome"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync" + " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    for flag in (*flags.split(), "host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


def test_the_command_prints_the_answer_and_writes_every_file(sweep):
    study, done = sweep
    assert "rainbow has the highest final return" in done.stdout
    summary = pd.read_csv(study / "report/summary.csv")
    assert summary["variant"].tolist() == VARIANTS * 2
    assert (summary["n"] == 10).all()
    assert summary.eval("ci_low < iqm < ci_high").all()
    for name in FIGURES.split():
        assert (study / f"report/figures/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (study / f"report/figures/{name}.pdf").read_bytes().startswith(b"%PDF")


def test_comparing_imports_no_training_code_and_warns_of_nothing(sweep):
    lines = sweep[1].stderr.splitlines()
    assert [line for line in lines if not line.startswith("import time:")] == []
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "matplotlib" in imported
    assert not imported & {"torch", "numba", "gymnasium", "wandb", "hydra"}


@pytest.mark.parametrize("width", [1280, 400])
def test_the_report_works_alone_in_a_browser(sweep, browser, width):
    page = Path(shutil.copy(sweep[0] / "report/report.html", ".")).absolute()
    browser.set_window_size(width, 900)
    browser.get(page.as_uri())
    run = browser.execute_script
    sections = run("return [...document.querySelectorAll('section')].map(section => section.id)")
    assert sections == ["answer", *FIGURES.split(), "tables", "differences", "reproduce"]
    assert "better than dqn" in browser.find_element("id", "answer").text
    assert f"dqn-lab reproduce '{sweep[0]}'" in browser.find_element("id", "reproduce").text
    assert run("return [...document.images].filter(image => image.naturalWidth > 500).length") == len(FIGURES.split())
    assert run("return [...document.links].every(link => document.getElementById(link.hash.slice(1)))")
    assert run("return document.documentElement.scrollWidth <= innerWidth")
    assert run("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []


def test_no_label_overlaps_another_or_leaves_its_figure():
    for line in ("algo=rainbow network.dueling=false algo.double=false", "algo=double", ""):
        for lr in (1e-4, 1e-3, 1.1e-3):
            invent(f"{line} train.lr={lr} network.hidden=[{lr * 1e5:.0f},256,256] train.batch_size=9", [40, 50, 90])
    invent("train.lr=0.5 network.hidden=[10,256,256] train.batch_size=9", [1, 2, 3])
    names = []
    with house_style():
        for name, _, _, figure in drawings(compared()):
            names.append(name)
            FigureCanvasAgg(figure).draw()
            texts = [text for legend in figure.legends for text in legend.texts]
            for panel in figure.axes:
                texts += [panel.title, panel.xaxis.label, panel.yaxis.label, *panel.get_yticklabels()[1:-1]]
            boxes = [text.get_window_extent() for text in texts if text.get_text()]
            assert not any(one.overlaps(other) for one, other in combinations(boxes, 2)), name
            assert all(figure.bbox.padded(1).count_contains(box.corners()) == 4 for box in boxes), name
    assert "sensitivity-train_lr" in names


def test_the_same_runs_give_the_same_bytes_and_no_earlier_figure_stays(command):
    invent("eval.every=0", [1, 5, 2, 8])
    invent("eval.every=0 algo=double", [3, 9, 4])
    Path("second/figures").mkdir(parents=True)
    for name in ("second/figures/sensitivity-train_lr.png", "second/figures/mine.png"):
        Path(name).touch()
    compare_study([Path("study")], Path("first"))
    assert command("compare study --out second").returncode == 0
    Path("second/figures/mine.png").unlink()
    assert contents("first") == contents("second")


def test_names_and_values_stay_text(browser):
    invent(f"eval.every=0 env.kwargs.name='{ODD}'", [1, 2], out="<b>study")
    invent("eval.every=0 env.kwargs.name=plain", [1, 2], out="<b>study")
    compare_study([Path("<b>study")], Path("out"))
    shown = ODD.replace("\\", "\\\\")

    browser.get(Path("out/report.html").absolute().as_uri())
    assert browser.find_element("tag name", "h1").text == "<b>study"
    assert shown in browser.find_element("id", "answer").text
    assert browser.find_elements("css selector", "b, img[src=x]") == []
    tokens = MarkdownIt("commonmark").parseInline(Path("out/summary.md").read_text("utf-8"))[0].children
    assert any(shown in token.content for token in tokens if token.type == "text")
    escaped = r"\textless{}img/src=x\textgreater{}\textbar{}\$\textbackslash{}\textbackslash{}bad\{\$\_\%\&\#"
    assert escaped in Path("out/summary.tex").read_text("utf-8")


def test_a_spreadsheet_runs_no_formula_and_keeps_negative_numbers():
    frame = pd.DataFrame({"name": ["=1+1", "@a", "-b", " +c", "d=e"], "score": -1.5})
    rows = list(csv.reader(to_csv(frame).splitlines()))[1:]
    assert rows == [[name, "-1.5"] for name in ("'=1+1", "'@a", "'-b", "' +c", "d=e")]


@pytest.mark.filterwarnings("error")
def test_a_ragged_study_still_gets_its_report(capsys):
    invent("", [7, 7, 7])
    invent("eval.every=30000", [7], first_seed=3)
    invent("eval.every=0", [7], first_seed=4)
    invent("algo=c51", [7])[0].metrics_path.unlink()
    invent("algo=noisy", [7, 7, 7], status="failed", diverged=True)
    invent("algo=per", [7], status="interrupted")
    invent("env=acrobot algo=per", [0, 0], curve=lambda _: 1)
    invent("env=mountaincar", [7])[0].record_path.write_text("{")
    compare_study([Path("study")])
    assert "0, 1 missing" in capsys.readouterr().out
    assert pd.read_csv("study/report/summary.csv")["n"].tolist() == [2, 5, 0, 3, 1, 0]


def test_a_narrow_terminal_splits_a_table_and_folds_no_cell(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "30")
    monkeypatch.setenv("TERM", "xterm")
    show_comparison({}, [], [Table("title", ["variant", "a", "b"], [["dqn", "the first long cell", "the second one"]])])
    rows = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines() if line.startswith("dqn")]
    assert rows == ["dqn the first long cell", "dqn the second one"]


def test_a_place_that_cannot_be_written_is_refused():
    invent("eval.every=0", [1])
    Path("file").touch()
    with pytest.raises(UserError, match="Cannot write to file"):
        compare_study([Path("study")], Path("file"))


def test_the_summary_and_figures_go_to_wandb_and_nothing_else_does(command, wandb_server, monkeypatch):
    invent("eval.every=0 wandb.project=mine", [10, 20, 30])
    monkeypatch.setenv("SOME_TOKEN", "hunter2hunter2")
    done = command("compare study --wandb")
    assert done.returncode == 0, done.stderr
    [name] = wandb_server.runs
    assert b'"project":"mine"' in wandb_server.received
    assert wandb_server.history[name][0]["intervals"]["_type"] == "image-file"
    assert rb"\"CartPole-v1/dqn/iqm\":20" in wandb_server.received
    for path in ("figures/intervals.png", "summary.csv"):
        assert Path("study/report", path).read_bytes() in wandb_server.received
    assert b"hunter2" not in wandb_server.received
    assert os.environ["WANDB_API_KEY"].encode() not in wandb_server.received


def test_logged_out_of_wandb_the_report_is_still_written(command):
    invent("eval.every=0", [1])
    done = command("compare study --wandb")
    assert (done.returncode, Path("study/report/report.html").exists()) == (2, True)
    assert "wandb login" in done.stderr
