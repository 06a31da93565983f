import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose

from fastboot.measures import get_measure
from tests.measures.cases import classified, regressed, seeds, weights_of

metrics = pytest.importorskip("sklearn.metrics")
linear_model = pytest.importorskip("sklearn.linear_model")
# scikit-learn's checks of its input take milliseconds a call, and each example makes dozens of calls.
few = settings(max_examples=15)


def agree(predictions, oracle, rtol=1e-10):
    """The default tolerance allows for float64 sums taken in another order."""
    for network, weights in enumerate(weights_of(predictions)):
        for name, expected in oracle(network, {"sample_weight": weights}).items():
            assert_allclose(get_measure(name)(predictions)[network], expected, rtol, rtol / 100, err_msg=name)


@pytest.mark.parametrize("n_classes", [2, 4])
@few
@given(seed=seeds)
def test_measures_of_decisions(n_classes, seed):
    predictions = classified(seed, n_classes)
    y, positive = predictions.y, predictions.positive

    def oracle(network, weighted):
        decided = predictions.scores[network].argmax(axis=1)
        options = {"pos_label": positive} if n_classes == 2 else {"average": "macro"}
        options |= weighted | {"zero_division": np.nan}
        recalls = metrics.recall_score(y, decided, average=None, **weighted)
        cells = metrics.multilabel_confusion_matrix(y, decided, **weighted)
        specificities = cells[:, 0, 0] / cells[:, 0].sum(axis=1)
        varied = len(set(decided[weighted["sample_weight"] > 0])) > 1
        return {
            "accuracy": metrics.accuracy_score(y, decided, **weighted),
            "error": metrics.zero_one_loss(y, decided, **weighted),
            "precision": metrics.precision_score(y, decided, **options),
            "recall": metrics.recall_score(y, decided, **options),
            "sensitivity": recalls[positive] if n_classes == 2 else recalls.mean(),
            "specificity": specificities[positive] if n_classes == 2 else specificities.mean(),
            "f1": metrics.f1_score(y, decided, **options),
            "fbeta(2.5)": metrics.fbeta_score(y, decided, beta=2.5, **options),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, decided, **weighted),
            "gmean": recalls.prod() ** (1 / n_classes),
            "mcc": metrics.matthews_corrcoef(y, decided, **weighted) if varied else np.nan,
        }

    agree(predictions, oracle)


@few
@given(seeds)
def test_measures_of_two_class_scores(seed):
    predictions = classified(seed)
    y = predictions.y == predictions.positive

    def oracle(network, weighted):
        scores = predictions.scores[network, :, predictions.positive]
        return {
            "auc": metrics.roc_auc_score(y, scores, **weighted),
            "partial_auc": metrics.roc_auc_score(y, scores, max_fpr=0.1, **weighted),
            "partial_auc(0.5)": metrics.roc_auc_score(y, scores, max_fpr=0.5, **weighted),
            "average_precision": metrics.average_precision_score(y, scores, **weighted),
            "brier": metrics.brier_score_loss(y, scores, **weighted),
            "mse": metrics.mean_squared_error(y, scores, **weighted),
            "cross_entropy": metrics.log_loss(y, scores, **weighted),
        }

    agree(predictions, oracle)


@few
@given(seeds)
def test_measures_of_many_class_scores(seed):
    predictions = classified(seed, 3)
    y, one_hot = predictions.y, np.eye(3)[predictions.y]

    def oracle(network, weighted):
        scores = predictions.scores[network]
        return {
            "auc": metrics.roc_auc_score(y, scores, multi_class="ovr", **weighted),
            "partial_auc(0.3)": metrics.roc_auc_score(one_hot, scores, max_fpr=0.3, **weighted),
            "average_precision": metrics.average_precision_score(one_hot, scores, **weighted),
            "brier": 3 * metrics.mean_squared_error(one_hot, scores, **weighted),
            "mse": metrics.mean_squared_error(one_hot, scores, **weighted),
            "cross_entropy": metrics.log_loss(y, scores, **weighted),
        }

    agree(predictions, oracle)


@few
@given(seeds)
def test_measures_of_values(seed):
    predictions = regressed(seed)

    def oracle(network, weighted):
        pair = predictions.y, predictions.scores[network]
        return {
            "mse": metrics.mean_squared_error(*pair, **weighted),
            "rmse": metrics.root_mean_squared_error(*pair, **weighted),
            "mae": metrics.mean_absolute_error(*pair, **weighted),
            "r2": metrics.r2_score(*pair, **weighted),
        }

    agree(predictions, oracle)


@few
@given(seeds)
def test_calibration_slope_is_a_logistic_regression(seed):
    predictions = classified(seed, most_rows=300)

    def oracle(network, weighted):
        logits = np.diff(np.log(predictions.scores[network]))
        zeros, ones = (logits[(predictions.y == k) & (weighted["sample_weight"] > 0)] for k in (0, 1))
        overlap = min(zeros.max() - ones.min(), ones.max() - zeros.min())
        if overlap < 1e-9:
            return {"calibration_slope": np.nan} if overlap <= 0 else {}
        model = linear_model.LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-12)
        return {"calibration_slope": model.fit(logits, predictions.y, **weighted).coef_[0, 0]}

    agree(predictions, oracle, rtol=1e-5)  # Both fits are iterative.
