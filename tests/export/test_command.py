import json
import sys

import pandas as pd
import pytest

from fastboot.deployment import scorecard
from tests.export.cases import fitted, table


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted("two", (), "robust").save("model.npz")
    fitted("two", (4,), "robust").save("hidden.npz")
    table(50)[0].to_csv("rows.csv", index=False)
    return tmp_path


def test_onnx(cli, folder):
    pytest.importorskip("onnx")
    status, out, _ = cli("export", "hidden.npz", "--onnx", "a.onnx")
    assert status == 0
    assert "days since 1970" in out
    assert out.endswith("Wrote a.onnx\n")
    fitted("two", (4,), "robust").to_onnx("b.onnx")
    assert (folder / "a.onnx").read_bytes() == (folder / "b.onnx").read_bytes()
    content = json.loads(cli("export", folder, "--onnx", "a.onnx", "--json")[1])
    assert (content["file"], content["format"], content["warnings"]) == ("a.onnx", "onnx", [])
    assert [one["name"] for one in content["inputs"]] == list(table()[0])


def test_table(cli):
    card = scorecard(fitted("two", (), "robust"))
    assert cli("export", "model.npz", "--table", "a.csv")[:2] == (0, f"{card}\n\nWrote a.csv\n")
    pd.testing.assert_series_equal(pd.read_csv("a.csv").points, card.to_frame().points)
    words = "--table", "a.csv", "--rows", "rows.csv", "--tolerance", 0.1, "--json"
    content = json.loads(cli("export", "model.npz", *words)[1])
    assert (content["n_rows"], content["simulated"], content["tolerance"]) == (50, False, 0.1)
    assert content["terms"][:-1] == card.to_dict()["terms"][:-1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("model.npz", "one of the arguments --onnx --table --sql --calculator is required"),
        ("model.npz --onnx a --table b", "not allowed with"),
        ("model.npz --table model.npz", "the model itself"),
        (". --onnx ./model.npz", "the model itself"),
        ("model.npz --table rows.csv --rows rows.csv", "the file of --rows"),
        ("model.npz --table .", "must name a file"),
        ("model.npz --table absent/a.csv", "absent"),
        ("model.npz --onnx a --tolerance 0", "go with --table"),
        ("model.npz --onnx a", "pip install onnx"),
        ("hidden.npz --table a", "--models linear"),
        ("rows.csv --table a", "not a fastboot model"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(words, message, cli, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, out, err = cli("export", *words.split())
    assert (status, out) == (2, "")
    assert message in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
