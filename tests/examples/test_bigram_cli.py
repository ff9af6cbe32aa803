"""The classifier's commands, as a user meets them."""

import io
import json
import os
import pathlib
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest

from minitorch.examples.bigram import Features, cli, fit, load
from minitorch.examples.bigram.cli.reports import Report
from minitorch.examples.bigram.training import Trainer

ROOT = pathlib.Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "minitorch.examples.bigram"]
ODD = "$\\frac{ \x1b[31m<b>\t$ 날씨"
TOPICS = {"music": "play a song", "alarm": "wake me up", ODD: "will it rain"}
ROWS = [(f"{text} {when}", label) for label, text in TOPICS.items() for when in ("now", "soon", "at six", "later") * 3]
SMALL = ["--buckets", "2048", "--epochs", "4", "--dimensions", "8"]


def write(path, rows, keys=("text", "label")):
    pathlib.Path(path).write_text(json.dumps([dict(zip(keys, row)) for row in rows]))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    write(folder / "data", ROWS)
    cli.main(["train", str(folder / "data"), "--out", str(folder / "model"), *SMALL])
    return folder / "model"


@pytest.fixture
def run(capsys, monkeypatch, tmp_path, model):
    """Runs a command beside `data` and `model`, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    write("data", ROWS)
    pathlib.Path("model").write_bytes(model.read_bytes())

    def run(command, *more, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        capsys.readouterr()
        try:
            cli.main([*command.split(), *more])
        except SystemExit as stop:
            return stop.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def same_model(first, second):
    return load(first).probabilities(TOPICS.values()).equal(load(second).probabilities(TOPICS.values()))


def test_train_reports_on_standard_error_and_leaves_only_the_model(run):
    write("data", [("", "music"), *ROWS[::-1]])
    status, out, err = run("train data --out new", *SMALL)
    assert (status, out) == (0, "")
    assert "skipped 1 row without a text: line 1" in err and "100%" in err
    assert "36 texts (column 'text') with 3 labels (column 'label')" in err and "add --holdout" in err
    assert sorted(os.listdir()) == ["data", "model", "new"]
    assert same_model("new", "model")


def test_train_tells_which_epoch_it_kept(run):
    write("held", [(text, "music") for text, _ in ROWS[12:]])  # all wrong, and more so with each epoch
    assert "Kept epoch 1 of 4, with validation accuracy 0.0000." in run("train data --valid held --out new", *SMALL)[2]


def test_predict_points_out_a_file_given_as_a_text(run):
    _, out, err = run("predict model data play")
    assert (out.count("\n"), err.count("\n")) == (2, 1) and err.endswith("< data\n")


def test_flags_reach_the_settings(run):
    assert run("train data --out new --valid data --no-char-ngrams --seed 3 --quiet", *SMALL) == (0, "", "")
    assert load("new").features == Features(buckets=2048, char_ngrams=False)
    assert "valid_accuracy" in load("new").history[0]


@pytest.mark.parametrize(("command", "flag"), [("", "predict"), ("train", "--lr"), ("test", "--json")])
def test_help(run, command, flag):
    status, out, _ = run(command, "--help")
    assert status == 0 and flag in out


def test_the_report_counts_unseen_labels_as_wrong(run):
    write("held", [*ROWS[::12], ("play a song", "dance")])
    _, out, _ = run("test model held")
    assert out.endswith("\naccuracy 0.7500\n")
    assert "1  dance -> music" in out and "unseen in training" in out and "\x1b" not in out
    report = json.loads(run("test model --json held")[1])
    assert report["unseen_labels"] == {"dance": 1}
    assert report["classes"]["music"] == {"precision": 0.5, "recall": 1, "f1": 2 / 3, "support": 1}
    assert ODD in report["classes"]


def test_the_report_agrees_with_scikit_learn():
    metrics = pytest.importorskip("sklearn.metrics")
    truths, guesses = list("aaabbbbccd"), list("abebbacccc")
    report = Report(truths, guesses, "abce")
    expected = metrics.precision_recall_fscore_support(truths, guesses, zero_division=0)
    for name, values in zip(("precision", "recall", "f1", "support"), expected):
        assert [getattr(scores, name) for scores in report.classes.values()] == pytest.approx(values)
    assert report.macro_f1 == pytest.approx(expected[2].mean())


def test_the_model_remembers_its_columns(run):
    write("wide", [("wake me up", "alarm", *row) for row in ROWS], ("text", "label", "asked", "meant"))
    run("train wide --out new --text-column asked --label-column meant", *SMALL)
    assert same_model("new", "model")
    report = json.loads(run("test new wide --json")[1])
    assert (report["accuracy"], len(report["classes"])) == (1, 3)


def test_a_model_with_integer_labels(run):
    fit(["yes", "no"] * 9, [1, 0] * 9, features=Features(buckets=512), progress=False).save("new")
    write("held", [("yes", 1.0), ("no", "0")])
    assert run("test new held")[1].endswith("accuracy 1.0000\n")
    assert run("predict new yes")[1].startswith("1\t")


def test_predict_answers_every_line(run):
    _, out, _ = run("predict model", stdin=b"play a song\r\n\nwill it rain\n\xff\nwake me up")
    rows = [line.split("\t") for line in out.splitlines()]
    assert [len(row) for row in rows] == [2] * 5
    assert [row[0] for row in rows[::2]] == ["music", "$\\frac{ \\x1b[31m<b>\\t$ 날씨", "alarm"]
    assert run("predict model") == (0, "", "")


def test_predict_top_and_explain(run):
    fields = run("predict model --top 9 --explain", "play a song")[1].split("\t")
    assert fields[0] == "music" and "play (+" in fields[6]
    assert sum(map(float, fields[1:6:2])) == pytest.approx(1, abs=1e-3)
    rain, empty = map(json.loads, run("predict model --json --top 2 --explain", "rain", "")[1].splitlines())
    assert (rain["label"], len(rain["top"]), rain["explanation"][0]["feature"]) == (ODD, 2, "rain")
    assert empty["text"] == ""


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("train absent --out model", 1, "absent: No such file"),
        ("train empty --out model", 1, "empty: it is empty"),
        ("train half --out model", 1, "half: the workbook is cut short"),
        ("train single --out model", 1, "at least two different labels"),
        ("train data --out model --buckets 99 --lr 1e30", 1, "diverged"),
        ("train data --out model --epochs 0", 1, "epochs"),
        ("train data --out model --device abacus", 1, "abacus"),
        ("train data --out model --text-column nope", 1, "asks for 'nope'"),
        ("train data --out ./data", 1, "would overwrite data"),
        ("train single --valid data --out data", 1, "would overwrite data"),
        ("train absent --out nowhere/model", 1, "cannot be written"),
        ("train absent --out .", 1, "is a folder"),
        ("train absent --out model --plot curves.doc", 1, "must end in"),
        ("test half data", 1, "half is damaged"),
        ("test data model", 1, "not a bigram model"),
        ("predict absent hello", 1, "absent: No such file"),
        ("train --out model", 2, "either FILE or --dataset"),
        ("train data --out model --encoding hex", 2, "not a text encoding"),
        ("predict model --top 0", 2, "whole number from 1"),
        ("fly", 2, "invalid choice"),
    ],
)
def test_errors_are_one_line_and_harm_no_file(run, command, status, cause):
    write("single", ROWS[:3])
    pathlib.Path("empty").touch()
    pathlib.Path("half").write_bytes(pathlib.Path("model").read_bytes()[:2000])
    before = {path: path.read_bytes() for path in pathlib.Path().iterdir()}
    found, out, err = run(command, *["--quiet"] * command.startswith("train"))
    assert (found, out, err.count("\n")) == (status, "", 1)
    assert err.startswith("error: ") and cause in err
    assert {path: path.read_bytes() for path in before} == before


def test_ctrl_c_then_resume_gives_the_uninterrupted_model(run, monkeypatch):
    run_epoch, epochs = Trainer.run_epoch, []

    def interrupted_once(trainer, epoch, after_step):
        epochs.append(epoch)
        if len(epochs) == 3:
            raise KeyboardInterrupt
        return run_epoch(trainer, epoch, after_step)

    monkeypatch.setattr(Trainer, "run_epoch", interrupted_once)
    status, _, err = run("train data --out new --resume", *SMALL)
    assert status == 130 and "starts from the beginning" in err and err.endswith("--resume to go on.\n")
    assert run("train data --out new --resume", *SMALL)[0] == 0
    assert epochs == [0, 1, 2, 2, 3]
    assert same_model("new", "model") and not os.path.exists("new.resume")


def test_plots_keep_labels_as_text(run):
    matplotlib = pytest.importorskip("matplotlib")
    write("many", [*ROWS, *(("play", f"genre {number}") for number in range(40))])
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        assert run("train data --valid data --out new --plot curves.svg", *SMALL)[0] == 0
        assert run("test model data --plot few.svg")[0] == run("test model many --plot many.svg")[0] == 0
    curves, few, many = ("".join(ET.parse(f"{name}.svg").getroot().itertext()) for name in ("curves", "few", "many"))
    assert "Validation accuracy" in curves
    assert "$\\frac{ \\x1b[31m<b>" in few
    assert "30 most confused of 43 classes" in many


def test_a_missing_extra_is_found_before_training(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, _, err = run("train data --out new --plot curves.png")
    assert status == 1 and '".[plot]"' in err and not os.path.exists("new")


def test_a_real_pipe_is_answered_promptly_and_may_close(model):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    with subprocess.Popen([*COMMAND, "predict", model], cwd=ROOT, env=environment, bufsize=0, **pipes) as process:
        process.stdin.write(b"will it rain\n")
        assert b"\\ub0a0\\uc528\t" in process.stdout.readline()
        process.stdout.close()
        process.stdin.write(b"play a song\n")
        process.stdin.close()
        assert process.stderr.read().count(b"\n") == 1
    assert process.returncode != 0


def test_the_command_line_starts_without_its_extras():
    program = "import sys, minitorch.examples.bigram.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split()
    assert {"matplotlib", "openpyxl", "urllib.request"}.isdisjoint(loaded)
