import base64
import dataclasses
import json
import subprocess
import sys
import warnings
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import fastboot as fb
from fastboot.report import write_report
from fastboot.tables import example_table
from tests.report.cases import AWKWARD, tuned

TAGS = "html head meta title style body main h1 h2 p pre ul li dl dt dd div table thead tbody tr th td"


class Read(HTMLParser):
    """A page's text, headings and figures' text. It must hold only plain elements, and refer to nothing outside."""

    def __init__(self, path):
        super().__init__()
        self.text, self.headings, self.figures = "", [], []
        self.feed(path.read_text("utf-8"))
        assert "url(" not in self.text

    def handle_starttag(self, tag, attributes):
        assert tag in [*TAGS.split(), "figure", "figcaption", "img"]
        if tag == "img":
            kind, _, content = dict(attributes)["src"].partition(",")
            assert kind == "data:image/svg+xml;base64"
            self.figures.append(" ".join(ElementTree.fromstring(base64.b64decode(content)).itertext()))

    def handle_data(self, data):
        self.text += data
        if self.lasttag == "h2" and data.strip():
            self.headings.append(data)


def test_labels_stay_text_and_the_verdict_comes_first(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        write_report(tuned("many"), tmp_path / "r.html", command="a  '<b>'", warnings=["<i>careful</i>"])
    page = Read(tmp_path / "r.html")
    assert page.headings == [
        *("Verdict", "The usual measures", "The class mix", "The candidates", "ROC and precision-recall"),
        *(
            "Calibration",
            "Prediction stability",
            "Confusion matrix",
            "What was read",
            "Warnings",
            "Reproduce it",
        ),
    ]
    for words in (*AWKWARD[:2], "a  '<b>'", "<i>careful</i>", *tuned("many").warnings, "Seed 0."):
        assert words in page.text
    assert f"{tuned('many').estimate:.3f} (95% interval" in page.text
    assert len(page.figures) == 8
    assert AWKWARD[1] in page.figures[-1]
    assert "日本語" in page.figures[-1]
    assert "simulated" not in page.text


def test_scores_that_only_rank_get_no_calibration(tmp_path):
    result = tuned(proportions="natural", decay=1.0)
    ranks = result._predictions.replace(probabilistic=False)
    write_report(
        dataclasses.replace(result, _predictions=ranks),
        tmp_path / "r.html",
    )
    page = Read(tmp_path / "r.html")
    assert "it needs probabilities" in page.text
    assert "no curve to show" in page.text
    assert "5 for missing bad; otherwise 1" in page.text
    assert not any("Calibration" in figure for figure in page.figures)


def test_the_page_of_a_regression_is_repeatable(tmp_path):
    for name in "ab":
        write_report(tuned("regression"), tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert Read(tmp_path / "a").headings[:5] == [
        "Verdict",
        "The usual measures",
        "The candidates",
        "Predicted against actual",
        "Prediction stability",
    ]


def test_bad_arguments_leave_an_earlier_page(tmp_path):
    path = tmp_path / "r.html"
    path.write_text("earlier")
    with pytest.raises(TypeError, match=r"result must come from tune.*Model"):
        write_report(tuned().model, path)
    with pytest.raises(TypeError, match=r"table must be.*DataFrame"):
        write_report(tuned(), path, table=example_table(9).X)
    with pytest.raises(ValueError, match="table has 9 rows, but the result is of 240"):
        write_report(tuned(), path, table=example_table(9))
    with pytest.raises(TypeError, match="path must be"):
        write_report(tuned(), 1)
    assert path.read_text() == "earlier"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            "tune --example --hidden 0 --decay 1 --resamples 5 --seed 7",
            ["Seed 7.", "no real people", "never held out"],
        ),
        (
            "assess --example --hidden 0 --scheme bootstrap --resamples 5",
            [".632+", "no real people", "debt_ratio"],
        ),
        ("symmetry --draws 64 --resamples 2 --hidden 1", ["With 64 draws", "left out"]),
        ("proportions --counts 56,8 --size 40", ["Total cost 4.8, against 5.25"]),
    ],
)
@pytest.mark.filterwarnings("default")
def test_every_command_writes_its_page(cli, tmp_path, command, expected):
    status, out, err = cli(*command.split(), "--json", "--out", tmp_path)
    assert (status, json.loads(out)) == (0, json.loads((tmp_path / "result.json").read_text()))
    page = Read(tmp_path / "report.html")
    shown = [line.removeprefix("warning: ") for line in err.splitlines() if line.startswith("warning: ")]
    for words in (*expected, *shown, f"fastboot-nn {command} --json"):
        assert words in page.text
    assert page.figures
    assert (tmp_path / "mix_curve.png").exists() == command.startswith("tune")


def test_importing_loads_no_plotting_library():
    code = "import sys, fastboot as fb; fb.plots.mix_curve, fb.report.write_report; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"matplotlib", "pandas"} & set(loaded.split())
    assert all(callable(getattr(fb.plots, name)) for name in fb.plots.__all__)
