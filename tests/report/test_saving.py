"""Finished work is not lost: `--out` changes all its files or none, whatever becomes of printing."""

import io
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest

import fastboot as fb
from fastboot._files import write_together
from fastboot.report import write_report

QUICK = ["--target", "y", "--hidden", "0", "--decay", "1", "--resamples", "20", "--quiet"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def rows(tmp_path):
    example = fb.tables.example_table(200)
    labels = ["≥30 days" if label == "default" else "<30 days" for label in example.y]
    example.X.assign(y=labels).to_csv(tmp_path / "rows.csv", index=False)
    return tmp_path / "rows.csv"


@pytest.mark.parametrize("fault", [PermissionError(13, "Permission denied"), KeyboardInterrupt()])
@pytest.mark.parametrize(("call", "n_calls"), [("fsync", 3), ("replace", 6)])
def test_a_fault_at_any_step_leaves_every_file_as_it_was(call, n_calls, fault, tmp_path, monkeypatch):
    before = {"a": b"1", "b": b"2", "gone": b"3"}
    after = {"a": b"4", "b": b"5", "new": b"6"}
    write_together({tmp_path / name: data for name, data in before.items()})
    change = {tmp_path / name: data for name, data in (after | {"gone": None}).items()}
    real = getattr(os, call)
    for failing in range(n_calls):
        turns = iter(range(100))

        def faulty(*args, turns=turns, failing=failing):
            if next(turns) == failing:
                raise fault
            return real(*args)

        with monkeypatch.context() as patch:
            patch.setattr(os, call, faulty)
            with pytest.raises(type(fault)):
                write_together(change)
        assert contents(tmp_path) == before
    write_together(change)
    assert contents(tmp_path) == after


@pytest.mark.parametrize("command", ["tune", "assess"])
def test_a_result_that_cannot_be_saved_is_printed(command, cli, rows, tmp_path):
    out = tmp_path / "out"
    (out / "report.html").mkdir(parents=True)
    (out / "result.json").write_text("earlier")
    status, printed, err = cli(command, rows, *QUICK, "--json", "--out", out)
    assert (status, json.loads(printed)["table"]["n_rows"]) == (2, 200)
    assert "report.html" in err
    assert sorted(os.listdir(out)) == ["report.html", "result.json"]
    assert (out / "result.json").read_text() == "earlier"


def test_a_result_that_cannot_be_printed_is_saved(cli, rows, tmp_path, monkeypatch):
    class Full(io.StringIO):
        def write(self, _):
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Full())
        assert cli("assess", rows, *QUICK, "--out", tmp_path / "out")[0] == 2
    assert set(contents(tmp_path / "out")) == {"report.html", "result.json"}


def test_a_label_that_the_terminal_lacks_is_spelt_out(cli, rows, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", terminal)
        assert cli("tune", rows, *QUICK)[0] == 0
    assert rb"\u226530 days" in terminal.buffer.getvalue()


def test_a_model_beside_another_runs_report_is_remarked(cli, rows, tmp_path):
    out = tmp_path / "out"
    for _ in range(2):
        assert "earlier run" not in cli("tune", rows, *QUICK, "--mix", "natural", "--out", out)[2]
    model = (out / "model.npz").read_bytes()
    status, _, err = cli("assess", rows, *QUICK, "--out", out)
    assert (status, (out / "model.npz").read_bytes()) == (0, model)
    for text in (err, (out / "result.json").read_text(), (out / "report.html").read_text()):
        assert "model.npz is from an earlier run" in text


def test_reports_from_several_threads_are_those_of_one(tmp_path):
    best = fb.theory.optimal_proportions([56, 8], 40)
    style = dict(matplotlib.rcParams)
    write_report(best, tmp_path / "alone")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: write_report(best, tmp_path / name), "abc"))
    assert len(set(contents(tmp_path).values())) == 1
    assert dict(matplotlib.rcParams) == style
