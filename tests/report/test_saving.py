"""Finished work is not lost: `--out` changes all its files or none, whatever becomes of printing."""

import io
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pandas as pd
import pytest

import fastboot as fb
from fastboot._files import atomic_write, write_together
from fastboot.cli._backups import keep_earlier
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


def kept(folder):
    """The files of the folder itself, and of each earlier run."""
    runs = [folder, *sorted(path for path in folder.iterdir() if path.is_dir())]
    return {
        run.name: {path.name: path.read_bytes() for path in run.iterdir() if path.is_file()} for run in runs
    }


@pytest.fixture
def bare_pages(monkeypatch):
    """Drawing is slow, and is not what is tested."""
    monkeypatch.setattr(
        "fastboot.report.page_bytes",
        lambda result, table, command, noted, folder: f"{command} {noted}".encode(),
    )
    monkeypatch.setattr("fastboot.plots.png", lambda plot, result: b"figure")


@pytest.mark.usefixtures("bare_pages")
def test_each_earlier_run_is_kept_whole(cli, rows, tmp_path):
    out, new = tmp_path / "out", tmp_path / "new.csv"
    pd.read_csv(rows).assign(age=lambda table: table.age + 1).to_csv(new, index=False)
    assert cli("tune", rows, *QUICK, "--out", out)[0] == 0
    (out / "notes.txt").write_text("mine")
    first = kept(out)["out"]
    notes = {"notes.txt": first.pop("notes.txt")}

    status, _, err = cli("validate", out, new, "--out", out)
    assert (status, kept(out)["earlier-1"]) == (0, first)
    assert f"kept in {out / 'earlier-1'}" in err
    second = kept(out)["out"]
    assert set(second) == {"model.npz", "report.html", "result.json", *notes}
    assert second["model.npz"] == first["model.npz"]
    for text in (err, second["result.json"].decode(), second["report.html"].decode()):
        assert f"those that do are in {out / 'earlier-1'}" in text

    assert cli("proportions", "--counts", "56,8", "--size", "40", "--out", out)[0] == 0
    assert kept(out)["earlier-2"] == {name: second[name] for name in ("report.html", "result.json")}
    third = kept(out)["out"]
    assert cli("tune", new, *QUICK, "--out", out)[0] == 0
    assert kept(out)["earlier-3"] | notes == third
    assert set(kept(out)["out"]) == {*first, *notes}


@pytest.mark.usefixtures("bare_pages")
def test_a_run_that_changes_nothing_leaves_no_copy(cli, tmp_path):
    for _ in range(2):
        assert cli("proportions", "--counts", "56,8", "--size", "40", "--out", tmp_path / "out")[0] == 0
    assert list(kept(tmp_path / "out")) == ["out"]


def test_an_input_is_never_written_over(cli, rows, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "result.json").symlink_to(rows)
    before = rows.read_bytes()
    status, _, err = cli("assess", rows, *QUICK, "--out", out)
    assert (status, rows.read_bytes()) == (2, before)
    assert "which this command reads" in err


def test_writers_that_end_together_lose_nothing(tmp_path):
    def write(number):
        with keep_earlier(tmp_path / "card.csv"):
            atomic_write(tmp_path / "card.csv", b"%d" % number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(12)))
    assert sorted(int(path.read_bytes()) for path in tmp_path.rglob("card.csv")) == list(range(12))


def test_reports_from_several_threads_are_those_of_one(tmp_path):
    best = fb.theory.optimal_proportions([56, 8], 40)
    style = dict(matplotlib.rcParams)
    write_report(best, tmp_path / "alone")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: write_report(best, tmp_path / name), "abc"))
    assert len(set(contents(tmp_path).values())) == 1
    assert dict(matplotlib.rcParams) == style


@pytest.mark.parametrize("command", ["assess", "learning-curve", "permutation-test", "validate", "explain"])
def test_a_bad_folder_is_refused_before_anything_is_read(cli, rows, command):
    files = ["absent.npz", "absent.csv"] if command in ("validate", "explain") else ["absent.csv"]
    status, _, err = cli(command, *files, "--target", "last", "--out", rows)
    assert status == 2
    assert "--out must be a folder" in err
