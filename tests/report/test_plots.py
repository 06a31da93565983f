import io
import warnings
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.text import Text
from scipy.stats import binomtest
from sklearn import metrics

from fastboot import plots
from fastboot.plots import file_axes
from fastboot.plots._curves import OneVsRest
from fastboot.plots._text import text
from tests.report.cases import tuned, with_predictions

OF_CLASSES = ["mix_curve", "roc_curve", "precision_recall_curve", "calibration_curve", "confusion_matrix"]
OF_ANY = ["candidate_scores", "search_losses", "prediction_stability"]


def drawn(ax, label):
    [artist] = [child for child in ax.get_children() if str(child.get_label()).startswith(label)]
    return artist


def answers(result):
    """Of the judged rows: whether each is bad, its probability of that, whether that was decided, its weight."""
    held_out = result._predictions
    rows = held_out.weights > 0
    assert not rows.all()
    return (
        held_out.y[rows] == 0,
        held_out.scores[0, rows, 0],
        held_out.decisions[0, rows] == 0,
        held_out.weights[rows],
    )


@pytest.mark.parametrize("kind", ["two", "rarer in use"])
def test_roc_and_precision_against_sklearn(kind):
    y, scores, decided, weights = answers(tuned(kind))
    weighted = {"sample_weight": weights}
    recall = metrics.recall_score(y, decided, **weighted)
    ax = plots.roc_curve(tuned(kind), file_axes())
    curve = drawn(ax, f"class bad, AUC {metrics.roc_auc_score(y, scores, **weighted):.3f}")
    np.testing.assert_allclose(
        curve.get_data(), metrics.roc_curve(y, scores, drop_intermediate=False, **weighted)[:2]
    )
    alarms = 1 - metrics.recall_score(~y, ~decided, **weighted)
    np.testing.assert_allclose(drawn(ax, "the model's rule").get_offsets()[0], [alarms, recall])

    ax = plots.precision_recall_curve(tuned(kind), file_axes())
    curve = drawn(ax, f"class bad, AP {metrics.average_precision_score(y, scores, **weighted):.3f}")
    expected = metrics.precision_recall_curve(y, scores, **weighted)[0]
    np.testing.assert_allclose(curve.get_ydata()[1:], expected[-2::-1])
    precision = metrics.precision_score(y, decided, **weighted)
    np.testing.assert_allclose(drawn(ax, "the model's rule").get_offsets()[0], [recall, precision])


def test_confusion_against_sklearn():
    y, _, decided, _ = answers(tuned("rarer in use"))
    ax = plots.confusion_matrix(tuned("rarer in use"), file_axes())
    cells = [int(cell.get_text().split()[0]) for cell in ax.texts]
    assert cells == metrics.confusion_matrix(~y, ~decided).ravel().tolist()
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["bad", "good"]


def test_calibration_keeps_equal_scores_together_and_matches_scipy():
    scores, actual = np.repeat([0.1, 0.7], 100), np.concatenate([np.arange(100) < 15, np.arange(100) < 60])
    predicted, observed, *ends = OneVsRest("a", scores, actual, actual, np.full(200, 0.3)).calibration()
    np.testing.assert_allclose([predicted, observed], [[0.1, 0.7], [0.15, 0.6]])
    wilson = [binomtest(k, 100).proportion_ci(method="wilson") for k in (15, 60)]
    np.testing.assert_allclose(np.transpose(ends), wilson, atol=1e-7)


@pytest.mark.parametrize("kind", ["two", "rarer in use", "many"])
def test_the_mix_curve_marks_the_candidates_that_bear_each_name(kind):
    result = tuned(kind)
    ax = plots.mix_curve(result, file_axes())
    named = [
        (name, candidate)
        for name in ("equal", "paper's", "cost-matched")
        for candidate in result.candidates
        if name in candidate.name
    ]
    assert named
    labels = [(name, label.xy[0]) for label in ax.texts for name in label.get_text().split()]
    for name, candidate in named:
        assert (name, candidate.proportions[result.positive]) in labels
    assert drawn(ax, "the chosen").get_ydata()[0] == result.chosen.estimate
    ax.figure.draw_without_rendering()
    boxes = [Text.get_window_extent(label) for label in ax.texts]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
    points = [tuple(point) for line in ax.lines if line.get_marker() != "None" for point in line.get_xydata()]
    assert len(points) == len(set(points))


def test_a_bar_crosses_the_chosen_line_where_a_mix_ties():
    result = tuned()
    ax = plots.mix_curve(result, file_axes())
    bars = {
        low[0]: low[1] <= result.chosen.estimate <= high[1]
        for low, high in drawn(ax, "paired").get_segments()
    }
    swept = {
        candidate.proportions["bad"]: candidate.tied
        for candidate in result.candidates
        if candidate.decision == "uncorrected"
    }
    assert bars == swept
    assert set(bars.values()) == {True, False}


def test_a_fixed_mix_is_drawn_without_the_names_of_others():
    ax = plots.mix_curve(tuned("fixed mix"), file_axes())
    assert drawn(ax, "each mix").get_xdata()[-1] == pytest.approx(0.5)
    assert not any("cost-matched" in label.get_text() for label in ax.texts)


@pytest.mark.parametrize("name", OF_CLASSES + OF_ANY)
def test_awkward_labels_draw_without_a_warning(name):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ax = getattr(plots, name)(tuned("many"))
        ax.figure.savefig(io.BytesIO(), format="png", dpi=40)
    assert ax.get_position().width > 0.5
    assert len(ax.get_legend_handles_labels()[1]) < 9
    if name == "roc_curve":
        assert any(r"_under \$1 or \$2^" in entry.get_text() for entry in ax.get_legend().get_texts())
    plt.close(ax.figure)


def test_long_labels_stay_distinct():
    assert text("x" * 99 + "a") != text("x" * 99 + "b")
    assert text("Größe, вес") == "Größe, вес"


def test_regression():
    held_out = tuned("regression")._predictions
    points = drawn(plots.predicted_against_actual(tuned("regression"), file_axes()), "a row").get_xydata()
    expected = np.column_stack([held_out.y, held_out.scores[0]])[held_out.weights > 0]
    assert sorted(points.tolist()) == sorted(expected.tolist())


def test_a_plot_that_does_not_apply_says_why_and_opens_no_figure():
    ranks = with_predictions(np.arange(4) % 2, np.full((4, 2), 0.5), probabilistic=False)
    before = plt.get_fignums()
    for name, result, reason in [
        *((name, tuned("regression"), "needs classes") for name in OF_CLASSES),
        ("predicted_against_actual", tuned(), "needs a regression"),
        ("mix_curve", tuned(proportions="natural", decay=1.0), "needs several mixes"),
        ("calibration_curve", ranks, "needs probabilities"),
        ("prediction_stability", with_predictions(np.arange(2), np.eye(2)), "held out twice"),
    ]:
        with pytest.raises(ValueError, match=f"{name}.*{reason}"):
            getattr(plots, name)(result)
    for name in OF_CLASSES + OF_ANY:
        with pytest.raises(TypeError, match="result of tune, got a Model"):
            getattr(plots, name)(tuned().model)
    assert plt.get_fignums() == before


def test_a_million_rows_make_a_small_plot_of_the_same_curve():
    rng = np.random.default_rng(0)
    risk = rng.beta(0.5, 10, 1_000_000)
    result = with_predictions((rng.random(len(risk)) < risk).astype(int), np.column_stack([1 - risk, risk]))
    for plot in (plots.precision_recall_curve, plots.prediction_stability):
        assert sum(len(line.get_xdata()) for line in plot(result, file_axes()).lines) < 1100
    curve = drawn(plots.roc_curve(result, file_axes()), "class 1")
    assert len(curve.get_xdata()) < 1100
    assert metrics.auc(*curve.get_data()) == pytest.approx(float(curve.get_label()[-5:]), abs=6e-4)
    # The risks are true, and each bin's share has a standard error below 0.003.
    np.testing.assert_allclose(
        *drawn(plots.calibration_curve(result, file_axes()), "class 1").get_data(), atol=0.01
    )


def test_of_a_thousand_classes_the_commonest_are_shown():
    y = np.concatenate([np.arange(1000), np.repeat(np.arange(500, 510), np.arange(10, 20))])
    result = with_predictions(y, np.random.default_rng(0).dirichlet(np.ones(1000), len(y)))
    labels = plots.roc_curve(result, file_axes()).get_legend_handles_labels()[1]
    assert [label.partition(",")[0] for label in labels[:6]] == [f"class {k}" for k in range(504, 510)]
    ax = plots.confusion_matrix(result, file_axes())
    assert [tick.get_text() for tick in ax.get_xticklabels()] == [*map(str, range(500, 510)), "(others)"]
    assert sum(int(cell.get_text()) for cell in ax.texts) == np.isin(y, range(500, 510)).sum()


@pytest.mark.parametrize(("n_units", "size", "spread"), [(100, 10, 0.5), (12, 100, 0.3), (100, 10, 0)])
def test_calibration_bars_cover_where_units_differ_in_risk(n_units, size, spread):
    rng, units, covered, lengths = np.random.default_rng(0), np.arange(n_units).repeat(size), [], []
    for _ in range(400):
        scores = rng.choice([0.3, 0.5, 0.7], len(units))
        actual = rng.random(len(units)) < scores + spread * rng.uniform(-0.6, 0.6, n_units)[units]
        rows = "a", scores, actual, actual, np.ones(len(units))
        (predicted, _, low, high), alone = (
            OneVsRest(*rows, units).calibration(),
            OneVsRest(*rows).calibration(),
        )
        covered += list((low <= predicted) & (predicted <= high))
        lengths.append(np.mean(high - low) / np.mean(alone[3] - alone[2]))
    assert 0.92 < np.mean(covered) < 0.985
    assert spread or np.mean(lengths) < 1.05
