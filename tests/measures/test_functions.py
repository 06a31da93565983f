import pickle
import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fastboot.measures import Constrained, Limit, Predictions, WeightedSum, get_measure
from tests.measures.cases import classified, regressed


def rates(*pairs, **fields):
    """Networks with these (recall, specificity) in per cent, on 100 rows of each class."""
    row = np.arange(100)
    decisions = [np.append(row < recall, row >= specificity) for recall, specificity in pairs]
    return Predictions.from_logits(np.repeat([1, 0], 100), 2.0 * np.array(decisions) - 1, **fields)


def test_sum_is_the_sum_of_its_parts():
    measure, predictions = get_measure("0.7*auc + 0.3*f1 - brier/2 - calibration_slope"), classified(2)
    for judge in (lambda part: part(predictions), lambda part: part.chance(predictions)):
        auc, f1, brier, slope = map(judge, measure.parts)
        assert_allclose(judge(measure), 0.7 * auc + 0.3 * f1 - brier / 2 - abs(slope - 1))
    assert (measure.direction, measure.bounds) == ("higher", (-np.inf, 1))
    assert measure.needs == {"ranking", "decisions", "probabilities"}


def test_sums_keep_row_losses_and_tables():
    predictions, loss, gain = (
        classified(2, weights=None),
        get_measure("error + 2*brier"),
        get_measure("f1 + mcc"),
    )
    assert_allclose(loss.row_losses(predictions).mean(axis=1), loss(predictions))
    assert_allclose(loss.merit(predictions), -loss(predictions))
    assert_allclose(gain.from_confusion(predictions.confusion, predictions.positive), gain(predictions))


def test_acceptable_ranges():
    networks = SimpleNamespace(n_weights=[30, 10, 100, 30, 30, 101])
    predictions = rates(*[(recall, 50) for recall in (90, 100, 80, 79, 60, 100)], networks=networks)
    measure = get_measure("0.7*sensitivity[0.8:1] + 0.3*size[100:20]")
    assert_allclose(measure(predictions), [0.7 * 0.5 + 0.3 * 0.875, 1, 0, 0, 0, 0])
    assert_array_equal(measure.feasible(predictions), [True] * 3 + [False] * 3)
    assert_array_equal(np.argsort(-measure.merit(predictions)), [1, 0, 2, 5, 3, 4])


def test_a_range_of_weight_zero_still_vetoes():
    measure = get_measure("2*recall[0:1] + 0*specificity[0.5:1]")
    assert_allclose(measure(rates((80, 60), (80, 40))), [0.8, 0])


def test_constraint_ranks_every_feasible_answer_first():
    measure = get_measure("specificity, recall>=0.9")
    predictions = rates((90, 70), (100, 0), (89, 100), (20, 100), (10, 100))
    assert_allclose(measure(predictions), [0.7, 0, 0.9, 0, 0])
    assert_array_equal(measure.feasible(predictions), [True, True, False, False, False])
    assert (np.diff(measure.merit(predictions)) < 0).all()
    assert_array_equal(measure.from_confusion(predictions.confusion), measure(predictions))


def test_limit_met_exactly_holds_under_fractional_weights():
    predictions = rates((90, 70), weights=np.linspace(0.01, 1, 50)[:, None] * np.ones(200))
    assert get_measure("precision, recall>=0.9").feasible(predictions).all()


def test_constraint_is_felt_in_any_unit():
    y = 1e6 * regressed(0).y
    networks = SimpleNamespace(n_weights=[10, 40])
    predictions = Predictions(y, [y + 2e6, y + 1e6], networks=networks)
    measure = get_measure("mse, size<=20")
    assert_allclose(measure(predictions), [4e12, 11e12])
    assert np.argmax(measure.merit(predictions)) == 0


def test_goal_programming():
    predictions = rates((90, 80), (95, 85), (90, 20), (89, 80), (89, 50), (70, 65), (60, 80))
    goals = "goals(recall>=0.9, specificity>=0.8, {})".format
    assert_allclose(get_measure(goals("weights=[2, 1]"))(predictions), [0, 0, 0.6, 0.02, 0.32, 0.55, 0.6])
    assert_allclose(get_measure(goals("method=chebyshev"))(predictions), [0, 0, 0.6, 0.01, 0.3, 0.2, 0.3])
    ordered = get_measure(goals("method=lexicographic"))
    assert_array_equal(np.argsort(-ordered.merit(predictions)), [1, 0, 2, 3, 4, 5, 6])
    assert_array_equal(ordered.feasible(predictions), [True] * 2 + [False] * 5)


@pytest.mark.parametrize("method", ["weighted", "chebyshev", "lexicographic"])
def test_goals_never_prefer_a_dominated_answer(method):
    measure = get_measure(f"goals(recall>=0.9, specificity>=0.5, method={method})")
    assert (np.diff(measure.merit(rates((60, 70), (60, 71), (90, 71), (90, 72)))) > 0).all()


@pytest.mark.parametrize(
    "spec",
    ["sensitivity", "specificity", "precision", "recall", "precision + specificity", "recall, auc>=0.7"],
)
def test_trivial_measures_ask_for_a_constraint_that_works(spec):
    with pytest.raises(ValueError, match="add a constraint") as caught:
        get_measure(spec).require_nontrivial()
    assert not get_measure(re.search("as in '(.*?)'", str(caught.value))[1]).is_trivial()


@pytest.mark.parametrize("spec", ["f1", "auc", "recall + specificity", "precision, recall>=0.9"])
def test_other_measures_are_not_trivial(spec):
    assert not get_measure(spec).is_trivial()


def test_macro_recall_is_not_trivial():
    assert (get_measure("recall").is_trivial(3), get_measure("precision").is_trivial(3)) == (False, True)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (" Cross-Entropy ", "cross_entropy"),
        ("G-mean", "gmean"),
        ("fbeta(beta=1)", "f1"),
        ("F2", "fbeta(2)"),
        ("partial_auc(max_fpr=.25)", "partial_auc(0.25)"),
        ("auc*.7+.3*f1", "0.7*auc + 0.3*f1"),
        ("-error+1e-7*auc", "-error + 1e-07*auc"),
        ("-error", "-1*error"),
        ("(auc + f1)/2 - error", "0.5*(auc + f1) - error"),
        ("precision subject to recall ≥ 0.9", "precision, recall>=0.9"),
        ("auc, 0.8<=calibration_slope<=1.2", "auc, calibration_slope>=0.8, calibration_slope<=1.2"),
        ("f1, auc + mcc >= 1", "f1, (auc + mcc)>=1"),
        ("(f1, recall>=0.5) + auc", "(f1, recall>=0.5) + auc"),
        (
            "2*mcc[-0.5, 1] + calibration_slope[0.3:0], auc>=0.6",
            "2*mcc[-0.5:1] + calibration_slope[0.3:0], auc>=0.6",
        ),
        ("goals(f1>=1,size<=9,weights=(1,2))", "goals(f1>=1, size<=9, weights=[1, 2])"),
        ("goals(f1>=1, method='chebyshev')", "goals(f1>=1, method=chebyshev)"),
        ("andersson(simplicity=0.1)", "accuracy + 0.5*similarity + 0.1*simplicity"),
    ],
)
def test_text_and_back(text, name):
    measure = get_measure(text)
    assert measure.name == name
    assert get_measure(name) == measure == pickle.loads(pickle.dumps(measure))
    assert hash(get_measure(name)) == hash(measure)


def test_objects_equal_text_and_show_their_parts():
    f2, recall = get_measure("fbeta(2)"), get_measure("recall")
    built = Constrained(WeightedSum([(0.5, f2), (1, recall)]), [Limit(recall, "<=", 0.9)])
    assert built == get_measure("0.5*f2 + recall, recall<=0.9")
    assert (built.measure.terms[0].weight, f2.kind, f2.parameters) == (0.5, "fbeta", {"beta": 2})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("acuracy", r"did you mean 'accuracy'.*auc, average_precision"),
        ("auc + error", "a better auc but a worse error"),
        ("auc - mae", "no task suits"),
        ("recall>=0.9", "nothing to make best"),
        ("precision, recall>=90", "between 0 and 1, got 90"),
        ("precision, recall>0.9", "with >= or <="),
        ("auc, f1", "where a limit belongs"),
        ("fbeta(0)", "beta of fbeta must be above 0"),
        ("lift(10)", "share of lift must be at most 1"),
        ("auc(2)", "takes no parameters"),
        ("fbeta(2, beta=3)", "takes only beta"),
        ("recall[1:0.8]", "second number must be above"),
        ("recall[0.8:0.8]", "second number must be above"),
        ("recall[0.8:1] + auc", "'auc' needs a range"),
        ("goals(f1>=0.5, method=best)", "method must be one of"),
        ("goals(f1>=0.5, weights=[1, 2])", "one entry for each"),
        ("1e999*auc", "weight must be finite"),
        ("auc*f1", "cannot be read"),
        ("auc # + f1", "cannot be read"),
        ("auc.real", "cannot be read"),
        ("", "cannot be read"),
    ],
)
def test_bad_text_says_what_is_wrong(text, message):
    with pytest.raises(ValueError, match=message):
        get_measure(text)


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from([*"+-*/,()[]: 01", "auc", "f1", "error", "goals", ">=", "0.5", "\0"]), max_size=9
    )
)
def test_any_text_parses_back_or_raises_value_error(words):
    try:
        measure = get_measure("".join(words))
    except ValueError:
        return
    assert get_measure(measure.name) == measure
