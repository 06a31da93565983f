import json

import numpy as np
import pytest

from fastboot.plots import file_axes
from fastboot.plots._theory import proportion_bars, proportion_bounds, proportion_curve
from fastboot.theory import optimal_proportions


def test_the_papers_example(cli):
    status, out, _ = cli("proportions", "--counts", "56,8", "--size", 40)
    assert status == 0
    assert "Total cost 4.8, against 5.25" in out


def test_labels_costs_and_files(cli, tmp_path):
    words = ["--counts", "good=700, bad=300", "--size", 500, "--cost", "Bad=3", "--json", "--out", tmp_path]
    status, out, _ = cli("proportions", *words)
    result = json.loads(out)
    assert (status, result["classes"], result["counts"]) == (0, ["bad", "good"], [275, 225])
    assert json.loads((tmp_path / "result.json").read_text()) == result
    assert {path.stem for path in tmp_path.glob("*.png")} == {"mix", "optimum", "bounds"}


def test_pairs_of_classes(cli):
    costs = ["--cost", "0:1=21", "--cost", "1:0=21", "--cost", "0=3", "--cost", "2:0=2"]
    result = json.loads(cli("proportions", "--counts", "105,82,75", "--size", 126, *costs, "--json")[1])
    assert result["total_cost"] == pytest.approx(734.67, abs=0.005)
    assert (result["proved"], result["active"]) == (True, {"2": "full"})
    assert result["multipliers"]["full"][2] < 0


@pytest.mark.parametrize(
    ("flags", "counts"),
    [
        ("--prevalence 1=0.7", [100, 300]),
        ("--ability 0=0.2", [220, 180]),
        ("--cost 0=3 --population 400", [250, 150]),
    ],
)
def test_flags_reach_the_solver(cli, flags, counts):
    out = cli("proportions", "--counts", "500,500", "--size", 400, "--json", *flags.split())[1]
    assert json.loads(out)["counts"] == counts


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("56,8 --size 65", "at most the 64 rows"),
        ("56,8 --size 40 --cost 1=-2", "not be negative"),
        ("56,8 --size 40 --cost bad=2", "the classes are 0, 1"),
        ("1,000,50 --size 40", "thousands"),
        ("a=56,8 --size 40", "--counts must be"),
        ("a=56,a=8 --size 40", "twice"),
    ],
)
def test_bad_input_exits_2(cli, words, message):
    status, out, err = cli("proportions", "--counts", *words.split())
    assert (status, out) == (2, "")
    assert message in err


def height(ax, label, prior):
    (line,) = (line for line in ax.lines if line.get_label().startswith(label))
    return np.interp(prior, *line.get_data())


@pytest.mark.parametrize("first", [10, 40, 90])
def test_curves_pass_through_the_solutions_for_other_counts(first):
    ax = proportion_bounds(optimal_proportions([70, 30], 60, {0: 2}), file_axes())
    other = optimal_proportions([first, 100 - first], 60, {0: 2})
    drawn = [height(ax, label, first / 100) for label in ("optimum", "lower", "upper")]
    assert drawn == pytest.approx([other.proportions[0], *other.bounds])


def test_slopes_are_those_of_the_paper_and_a_prevalence_leaves_the_rows_as_they_are():
    ax = proportion_curve(optimal_proportions([70, 30], 80), file_axes())
    labels = [note.get_text() for note in ax.texts]
    assert labels == ["Eq 34\nslope 1.25", "Eq 22\nslope 0.625", "Eq 36\nslope 1.25"]
    ax = proportion_curve(optimal_proportions([30, 70], 50, prevalence=[0.5, 0.5]), file_axes())
    assert height(ax, "optimum", 0.9) == pytest.approx(30 / 50)


def test_many_classes_have_bars_but_no_curve():
    best = optimal_proportions([30, 20, 10], 30)
    assert [bar.get_width() for bar in proportion_bars(best, file_axes()).patches] == [30, 20, 10, 15, 10, 5]
    with pytest.raises(ValueError, match="two classes"):
        proportion_curve(best)
