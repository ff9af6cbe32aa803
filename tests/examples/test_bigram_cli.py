"""The classifier's commands, as a user meets them."""

import csv
import datetime
import io
import json
import os
import pathlib
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest

from minitorch.examples.bigram import Features, cli, fit, load
from minitorch.examples.bigram.cli.reports import MultiLabelReport, Report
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
    write("held", [(text, "music") for text, _ in ROWS[12:]])  # all wrong, so the loss decides
    said, losses = run("train data --valid held --out new", *SMALL)[2], [e["valid_loss"] for e in load("new").history]
    assert f"Kept epoch {losses.index(min(losses)) + 1} of 4, with validation accuracy 0.0000." in said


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


NEW = [["id", "place", "text"], ["007", "", "play a song\nand, again"], ["8", "=1+1", "will it rain"], ["9", "é", ""]]


def write_csv(rows):
    with open("new", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


@pytest.mark.parametrize(("out", "separator"), [("", ","), ("out.csv", ","), ("out.TSV", "\t")])
def test_a_table_keeps_its_records_and_gains_two_columns(run, out, separator):
    write_csv(NEW)
    _, printed, err = run("predict model --file new", *["--out", out] * bool(out))
    rows = list(csv.reader(io.StringIO(pathlib.Path(out).read_text("utf-8") if out else printed), delimiter=separator))
    assert [row[:3] for row in rows] == NEW and [row[3] for row in rows[:3]] == ["predicted", "music", ODD]
    chances = load("model").probabilities([row[2] for row in NEW[1:]]).max(dim=1).values.tolist()
    assert [float(row[4]) for row in rows[1:]] == pytest.approx(chances, abs=1e-4)
    assert "1 row without a text" in err and "start with =" in err and "3 records (column 'text')" in err


def test_json_records_keep_their_types_and_late_keys(run):
    records = [{"n": n, "data": {"text": "wake me up", "at": [1.5, None]}} for n in range(1001)]
    records[-1]["predicted"] = True
    pathlib.Path("new").write_text("\n".join(map(json.dumps, records)))
    *_, last = map(json.loads, run("predict model --file new --top 2 --threshold 0.3")[1].splitlines())
    assert last["data"] == records[-1]["data"] and (last["n"], last["old_predicted"]) == (1000, True)
    assert (last["predicted"], last["predicted_2"]) == ("alarm", None) and last["probability_2"] < 0.3
    run("predict model --file new --out out.csv")
    assert pathlib.Path("out.csv").read_text().startswith("n,data.text,data.at,old_predicted,predicted,probability\n")


def test_a_workbook_holds_texts_and_no_formulas(run):
    openpyxl = pytest.importorskip("openpyxl")
    write_csv(NEW)
    run("predict model --file new --out out.xlsx")
    book = openpyxl.load_workbook("out.xlsx")
    assert [(cell.value, cell.data_type) for cell in book.active[3][:2]] == [("8", "s"), ("=1+1", "s")]
    assert "_x001B_" in book.active["D3"].value and 0.5 < book.active["E3"].value < 1
    book.active["A2"], book.active["B2"] = 7, datetime.datetime(2024, 3, 1)
    book.save("out.xlsx")
    run("predict model --file out.xlsx --out again.xlsx")
    again = next(openpyxl.load_workbook("again.xlsx").active.iter_rows(2, values_only=True))
    assert again[:4] == (7, datetime.datetime(2024, 3, 1), NEW[1][2], "music") and again[5] == "music"
    before = pathlib.Path("again.xlsx").read_bytes()
    write_csv([*NEW, ["1", "", "long " * 7000]])
    assert "too many for xlsx" in run("predict model --file new --out again.xlsx")[2]
    assert pathlib.Path("again.xlsx").read_bytes() == before


@pytest.mark.parametrize(
    ("stdin", "is_table"),
    [(b"id,text\n1,hi\n", True), (b"1\thi\n2\tho\n", True), (b'{"text": "a"}\n', True), (b"well, hi\nno, ho\n", False)],
)
def test_a_piped_table_gets_a_note(run, stdin, is_table):
    _, out, err = run("predict model", stdin=stdin)
    assert out.count("\n") == stdin.count(b"\n") and ("use --file" in err) == is_table


def test_below_the_threshold_there_is_no_label(run):
    sure, unsure = (
        line.split("\t") for line in run("predict model --threshold 0.6", "play a song", "")[1].splitlines()
    )
    assert (sure[0], unsure[0]) == ("music", "") and 0.3 < float(unsure[1]) < 0.6
    assert json.loads(run("predict model --threshold 0.6 --json", "")[1])["label"] is None


def test_a_repeated_flag_gets_a_note(run):
    err = run("test model data --text-column label --text-column text")[2]
    assert err.count("\n") == 1 and "write --text-column label,text" in err


def test_several_labels_from_training_to_a_table(run):
    write("tags", [(text, [label, "now"] if "now" in text else [label]) for text, label in ROWS])
    assert "micro-F1" in run("train tags --valid tags --out new --multi-label", *SMALL, "--epochs", "20")[2]
    assert run("test new tags")[1].endswith("\nmicro-F1 1.0000\n")
    labels, chances = run("predict new", "wake me up now")[1].split("\t")
    assert sorted(labels.split(",")) == ["alarm", "now"] and min(map(float, chances.split(","))) > 0.5
    assert sorted(json.loads(run("predict new --file tags")[1].partition("\n")[0])["predicted"]) == ["music", "now"]


def test_the_multi_label_report_and_the_calibration_error():
    report = MultiLabelReport([["a", "b"], ["a"], []], [["a"], ["a", "c"], ["b"]], "abc")
    assert (report.micro_f1, report.macro_f1) == pytest.approx((2 * 2 / (4 + 3), 1 / 3))
    report = Report("aaaa", "aaba", "ab", [0.9, 0.9, 0.9, 0.5])
    assert report.calibration_error == pytest.approx((0.7 + 0.5) / 4)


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
        ("predict model --threshold 50", 2, "from 0 to 1"),
        ("predict model hello --file data", 2, "either TEXT or --file"),
        ("predict model --out new.csv", 2, "--out needs a table"),
        ("predict model --file data --out data", 1, "would overwrite data"),
        ("predict model --file data --out new.txt", 1, "must end in .csv or"),
        ("predict model --file data --out new.csv --json", 1, "must end in .jsonl"),
        ("predict model --file empty", 1, "empty: it is empty"),
        ("test model data --multi-label", 1, "gives one label"),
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
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        run("train data --out new --multi-label", *SMALL)
        run("test new data --plot bars.svg")
    assert "music (12)" in "".join(ET.parse("bars.svg").getroot().itertext())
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
