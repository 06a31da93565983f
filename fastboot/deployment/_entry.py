"""`scorecard`, which chooses between a model's own equation and a card in bins."""

from __future__ import annotations

from typing import Any, overload

from fastboot._arrays import VectorLike, VectorOrName
from fastboot._checks import whole_number
from fastboot._data import TableLike
from fastboot._model import Model
from fastboot.deployment._binned import BinnedScorecard
from fastboot.deployment._building import binned_scorecard
from fastboot.deployment._scales import odds_scale
from fastboot.deployment._scorecard import Scorecard, exact_scorecard
from fastboot.exceptions import InputError, InputTypeError

_BINS, _MOST_BINS = 6, 30


@overload
def scorecard(model: Model, X: TableLike | None = None, *, tolerance: float | None = None) -> Scorecard: ...
@overload
def scorecard(
    model: Model,
    X: TableLike | None = None,
    y: VectorLike | None = None,
    *,
    points: float | None = None,
    odds: float | None = None,
    pdo: float | None = None,
    bins: int | None = None,
    good: Any = None,
    sample_weight: VectorOrName | None = None,
    exposure: VectorOrName | None = None,
) -> BinnedScorecard: ...
def scorecard(
    model: Model,
    X: TableLike | None = None,
    y: VectorLike | None = None,
    *,
    points: float | None = None,
    odds: float | None = None,
    pdo: float | None = None,
    bins: int | None = None,
    good: Any = None,
    sample_weight: VectorOrName | None = None,
    exposure: VectorOrName | None = None,
    tolerance: float | None = None,
) -> Scorecard | BinnedScorecard:
    """Write a model as a table that can be worked by hand: a scorecard, a rating table, or its own equation.

    With `y`, `points`, `odds`, `pdo`, `bins` or `good`, it is **a card in bins**, for any model but one of three
    classes or more. A risk gets whole points, and a count or an amount gets relativities. With none of them, it is
    **the equation** of a linear or additive model, in the units of its columns.

    Either may differ from the model, so the two are compared, and the result says by how much.

    Parameters
    ----------
    model : Model
        For an equation, one with no hidden layers and no trees. `fastboot.tune` gives one with ``models="linear"``,
        ``"additive"`` or both, and with ``hidden=()``.
    X : data frame or array of shape (n_rows, n_columns), optional
        Rows on which to compare the table with the model. They do not change an equation. A card in bins is fitted on
        them, and they are the population of its shares and reasons: give the training rows, or recent applicants. By
        default rows are simulated, so give your own where you can. The flag of ``fastboot-nn export`` is ``--rows``.
    y : array of shape (n_rows,) or Surv, optional
        Their outcomes, for each bin's observed rate and the card's measures. They change no bin and no point.
    points : float, default 600
        The score at which the odds of the good outcome are `odds` to 1.
    odds : float, default 50
        The odds of the good outcome at a score of `points`.
    pdo : float, default 20
        The points to double the odds. A count, an amount or a quantity has no odds, so for those, any of these three
        only asks for bins.
    bins : int, default 6
        The most bins for a column, from 2 to 30. Missing cells, special codes and new levels are apart from them.
    good : label, optional
        The outcome that a high score stands for. The default goes by a label or a name of `y` that plainly says so,
        such as "good" or "is_default"; else it is the class that costs less to miss, or else the one that is not
        positive. For censored times it is no event. The card names it.
    sample_weight : array of shape (n_rows,) or str, optional
        The rows' weights, for a card in bins. The default is the column that weighted training, if `X` has it.
    exposure : array of shape (n_rows,) or str, optional
        The rows' exposures, for a rating table. The default is the column that gave them in training.
    tolerance : float, optional
        For an equation, the most points by which each column's curve may be moved to spare knots. By default it is
        0.02 of a logit or a log ratio, or 2% of a quantity's standard deviation, and up to five times that where the
        curves would have over 80 knots in all. Raise it for a shorter table; 0 keeps every bend.

    Returns
    -------
    BinnedScorecard or Scorecard
        The card in bins, or the equation. Each prints with how to apply it, and `save` writes it as CSV.

    Raises
    ------
    ValueError
        For an equation, if the model has hidden layers, trees or scikit-learn estimators. For a card in bins, if it has
        three classes or more, or gives no probabilities.

    Notes
    -----
    **A card in bins.** Its score is ``offset + factor * log(odds of the good outcome)``, where ``factor = pdo / ln 2``
    and ``offset = points - factor * ln(odds)``. For censored times, the good outcome is no event by the horizon.

    - Bins and points are fitted together, to the model's predictions. So a blend with trees gets the card nearest to
      it, but no card can show how columns interact. It states its `expected_loss`, and warns above 0.005 of
      AUC for a model that is not additive, or 0.01 for one that is.
    - Numbers are cut at round values, and levels of like effect are grouped. Such a bin holds about 1% of the rows or
      more, unless its column has few values. A cut, or a column, that adds next to nothing is left out.
    - A column in which the model is monotone, as `monotone` makes it, is monotone on the card. Any other
      number's points turn from rising to falling, or back, only where that gains much.
    - Each column's worst bin has 0 points. In a rating table, its largest has a relativity of 1, and the base rate
      makes the total over `X` that of the model.

    **The equation** of a single linear fit reproduces it to six digits. A model from `fastboot.tune` averages the
    probabilities of several fits, and its equation departs from it in three ways:

    - It averages the fits' logits, or the logarithms of their rates or hazards.
    - Each fit holds a number within limits of its own, and a line has their medians. This shows in extreme rows.
    - A curve keeps only the knots that hold it within `tolerance` of the fits' mean curve. A monotone curve stays so.
      Unless `tolerance` is 0, its knots are whole where the column was, and not negative where it never was.

    Without `X`, up to 10,000 rows are simulated from the deciles, ranges and shares that the model remembers, and for a
    card in bins from their rank correlations too. A model saved by release 0.1.0 (format 1) has none, so its numbers
    are drawn as normal and its categories as equally common.

    Examples
    --------
    >>> import fastboot as fb
    >>> from fastboot.deployment import scorecard
    >>> loans = fb.tables.example_table(n_rows=600)
    >>> X = loans.X[["debt_ratio", "guarantor"]]
    >>> model = fb.tune(X, loans.y, models="linear").model
    >>> card = scorecard(model, X, loans.y, points=600, odds=50, pdo=20)
    >>> card.apply(X, n_reasons=1).columns.tolist()
    ['score', 'probability', 'prediction', 'reason_1']
    >>> card.save("card.csv")

    The same model's equation:

    >>> equation = scorecard(model, X)
    >>> equation.mean_difference < 0.01
    True
    >>> equation.to_frame().query("column == 'guarantor'")["term"].tolist()
    ['level', 'level', 'other', 'missing']
    """
    if not isinstance(model, Model):
        raise InputTypeError(
            f"model must be a Model, such as tuned.model or fb.load(path), got {type(model).__name__}"
        )
    if all(given is None for given in (y, points, odds, pdo, bins, good)):
        if sample_weight is not None or exposure is not None:
            raise InputError("sample_weight and exposure are for a card in bins; give y, points or bins too")
        return exact_scorecard(model, X, tolerance)
    if tolerance is not None:
        raise InputError("tolerance is for the curves of an equation, and a card in bins has none; use bins")
    most_bins = _BINS if bins is None else whole_number("bins", bins, 2, _MOST_BINS)
    return binned_scorecard(
        model, X, y, odds_scale(model, y, points, odds, pdo, good), most_bins, sample_weight, exposure
    )
