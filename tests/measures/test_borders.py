from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastboot.measures import Predictions, get_measure


@dataclass
class Stripes:
    """Networks that cut the first input, which spans 100 to 110, into equal stripes of alternating class."""

    inputs: np.ndarray
    n_weights: tuple = (1, 2, 8)

    def decide(self, points):
        counts = np.array(self.n_weights)[:, None]
        return np.clip(np.floor((points[:, 0] - 100) / 10 * counts), 0, counts - 1).astype(int) % 2


def striped(n_rows=200):
    rng = np.random.default_rng(0)
    place = np.linspace(0, 1, n_rows)
    networks = Stripes(np.column_stack([100 + 10 * place, rng.random(n_rows), np.ones(n_rows)]))
    y = (place > 0.5) ^ (rng.random(n_rows) < 0.2)
    logits = 2.0 * networks.decide(networks.inputs) - 1
    return place, Predictions.from_logits(y, logits, networks=networks, weights=rng.poisson(1, n_rows))


def test_similarity_against_the_exact_distance():
    place, predictions = striped()
    distances = [
        np.full(200, np.inf),
        abs(place - 0.5),
        abs(place[:, None] - np.arange(1, 8) / 8).min(axis=1),
    ]
    clearances = 1 - 2 ** (-np.sqrt(200) * np.array(distances))
    share = np.average(predictions.y, weights=predictions.weights)
    measure = get_measure("similarity(right=1, wrong=2)")
    for found, correct in (
        (measure(predictions), predictions.decisions == predictions.y),
        (measure.chance(predictions), np.where(predictions.decisions, share, 1 - share)),
    ):
        expected = np.average(clearances * (3 * correct - 2), axis=1, weights=predictions.weights)
        assert_allclose(found, expected, atol=1 / 32)  # Half a step of the 16 radii.


def test_similarity_of_a_long_table_probes_a_sample():
    _, predictions = striped(3000)
    # Nearly every row is clear of the one border, and a fifth are wrong; the sample's error is about 0.05.
    assert get_measure("similarity")(predictions)[1] == pytest.approx(0.6, abs=0.15)


def test_simplicity_against_the_chance_of_crossing_each_border():
    expected = [-sum(2 * at * (1 - at) for at in np.arange(1, count) / count) for count in (1, 2, 8)]
    assert_allclose(get_measure("simplicity")(striped()[1]), expected, rtol=0.2)  # Three standard errors.


def test_andersson_prefers_the_one_true_border():
    _, predictions = striped()
    assert np.argmax(get_measure("andersson").merit(predictions)) == 1
    assert_allclose(get_measure("size")(predictions), [1, 2, 8])


def test_networks_are_required():
    with pytest.raises(ValueError, match="looks at the networks themselves"):
        get_measure("auc, size<=10")(striped()[1].replace(networks=None))
