"""The text, the frame, the plots and the page."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

import fastboot as fb
from fastboot import plots
from fastboot.plots import file_axes
from tests.report.cases import tuned
from tests.report.test_plots import answers, drawn
from tests.validation.cases import checked, model, patients, quiet

pytestmark = quiet
ROWS = patients()


def test_text_frame_and_dict_hold_the_same_figures():
    auc, difference = checked()["auc"], checked().difference("auc")
    assert f"auc is {auc.estimate:.3f} ({auc.interval[0]:.3f} to {auc.interval[1]:.3f})" in checked().verdict
    assert f"{checked().subgroups['sex']['male']['auc'].estimate:.3f}" in repr(checked())
    line = checked().to_frame().loc["auc"]
    assert [line["low"], line["difference_high"], line["p_value"]] == [
        auc.interval[0],
        difference.interval[1],
        difference.p_value,
    ]
    content = json.loads(json.dumps(checked().to_dict()))
    assert content["measures"]["auc"]["interval"] == list(auc.interval)
    assert content["decision_curve"]["model"] == checked().decision_curve["model"].tolist()


def test_plots_draw_the_results_own_figures():
    found = checked()
    ax = plots.calibration_curve(found, file_axes())
    assert_allclose(drawn(ax, "smooth").get_xydata(), found.calibration_curve[["predicted", "observed"]])
    ax = plots.decision_curve(found, file_axes())
    assert_allclose(drawn(ax, "the comparator").get_ydata(), found.decision_curve["against"])
    assert drawn(plots.roc_curve(found, file_axes()), f"class dead, AUC {found['auc'].estimate:.3f}")
    cells = [int(cell.get_text().split()[0]) for cell in plots.confusion_matrix(found, file_axes()).texts]
    assert cells == metrics.confusion_matrix(ROWS["two"], model(cost=4).predict(ROWS)).ravel().tolist()
    ax = plots.subgroup_scores(found, file_axes(), measure="auc")
    assert list(drawn(ax, "subgroup").get_xdata()) == [
        subgroup["auc"].estimate for subgroup in found.subgroups["sex"].values()
    ]
    widths = [bar.get_width() for bar in plots.column_drift(found, file_axes()).patches]
    assert widths == [found.score_drift, *sorted(found.drift.values(), reverse=True)]


def test_the_curves_of_tune_leave_out_rows_never_held_out():
    y, scores, _, weights = answers(tuned("rarer in use"))
    curve = plots.decision_curve(tuned("rarer in use"), file_axes()).lines[0]
    gains = [np.where(y, 1, -t / (1 - t)) * (scores >= t) for t in curve.get_xdata()]
    assert_allclose(curve.get_ydata(), np.average(gains, axis=1, weights=weights), atol=1e-12)
    smooth = drawn(plots.calibration_curve(tuned("rarer in use"), file_axes()), "smooth")
    # A logistic regression's fitted shares average to the observed one, but for the tails that the curve omits.
    fitted = np.average(np.interp(scores, *smooth.get_data()), weights=weights)
    assert fitted == pytest.approx(np.average(y, weights=weights), rel=0.05)


def test_a_tuned_model_is_shown_beside_what_was_expected():
    found = fb.validate(tuned().model, np.random.default_rng(0).normal(size=(60, 3)), ["good", "bad"] * 30)
    assert (next(iter(found)), found.expected.estimate) == (tuned().measure, tuned().estimate)


def test_a_plot_that_does_not_apply_says_why():
    regression = fb.validate(model("value"), ROWS, ROWS["value"], "mae")
    for plot, reason in [(plots.decision_curve, "needs classes"), (plots.subgroup_scores, "needs subgroups")]:
        with pytest.raises(ValueError, match=reason):
            plot(regression)
    with pytest.raises(TypeError, match="result of validate, got a Tuned"):
        plots.column_drift(tuned())
    with pytest.raises(ValueError, match="give validate against="):
        regression.difference()


@pytest.mark.parametrize(("target", "measure", "n_figures"), [("two", "auc", 8), ("value", "mae", 3)])
def test_the_page_answers_first_and_keeps_text_as_text(cli, tmp_path, target, measure, n_figures):
    model(target).save(tmp_path / "model.npz")
    ROWS.assign(site=ROWS["site"].replace("west", "<script>$a$")).to_csv(tmp_path / "rows.csv", index=False)
    flags = ("--target", target, "--measure", measure, "--by", "site", "--out", tmp_path / "out")
    status, out, _ = cli("validate", tmp_path, tmp_path / "rows.csv", *flags)
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    estimate = json.loads((tmp_path / "out" / "result.json").read_text())["measures"][measure]["estimate"]
    assert status == 0
    assert f"{measure} is {estimate:.3f}" in out
    marks = ["How good", f"{estimate:.3f}", "believe its", "anything drifted", "careful of", "How good it is"]
    assert sorted(marks, key=page.index) == marks
    assert "<script>" not in page
    assert "&lt;script&gt;$a$" in page
    assert page.count("<img") == n_figures


def test_text_of_one_or_two_rows_names_no_subgroup():
    rows = patients()
    rows.loc[:2, "site"] = ["Ann's cottage", "Bo's flat", "Bo's flat"]
    subgroups = fb.validate(model(), rows, rows["two"], "auc", by="site").subgroups["site"]
    assert list(subgroups) == ["north", "south", "west", "(rare levels)"]
    assert subgroups["(rare levels)"].n_rows == 3
