"""The whole search of `tune` as one classifier."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from fastboot._arrays import VectorLike
from fastboot._checks import Seed
from fastboot._data import Keep, TableLike
from fastboot._docstrings import shared_parameters
from fastboot._outcomes import CLASSIFICATION, Costs, Proportions
from fastboot.estimators._base import ModelClassifier
from fastboot.measures import Measure, MeasureLike
from fastboot.resampling import Scheme
from fastboot.tuning import tune


@dataclass(eq=False, repr=False)
@shared_parameters()
class TunedClassifier(ModelClassifier):
    """A blend of models whose shares, class mix and decision rule are chosen for a measure.

    `fit` runs `fastboot.tune`. Linear models, additive models and neural networks are trained on the same folds, and
    blended by how well they predict the rows that they did not see. Class mixes (the classes' shares in training) and
    decision thresholds are then compared, and the score on new rows is estimated, with no test set.

    It takes numbers, text, categories, dates and missing cells as they are, with no encoder, imputer or scaler.

    Parameters
    ----------
    measure : str, callable or Measure, optional
        What to choose by and report, such as "auc", "f1" or "precision, recall>=0.9". The default is "cost" if there
        are `costs`, else "error".
    models : str or list of str, default "auto"
        The families to blend: "linear", "additive" (a curve for each column), "small" and "deep" networks, and "trees",
        which needs LightGBM. "auto" is all but "trees", and may be listed with it.
    hidden : int or tuple of int, optional
        Train one plain network with these hidden layers, in the place of a blend. ``()`` is a linear model.
    decay : float, optional
        Train one plain network with this weight decay. Whichever of `hidden` and `decay` is left out is searched.
    proportions : dict or "natural", optional
        Fix the class mix, as ``{label: share}``. Probabilities are corrected for it.
    decision : str, float or Measure, default "auto"
        Fix the decision rule: a threshold on the positive class's probability, "min_risk" for the least expected cost,
        "tuned" or a measure for the best threshold, or "uncorrected" for the most likely class at the mix trained on.
    costs, positive
    prevalence : dict, optional
        ``{label: share}`` where the model will be used, if that differs from these rows. Probabilities are corrected
        to it, and scores are weighted to it.
    size : int, optional
        A budget: each fit trains on only so many distinct rows. Mixes are then limited to what 63% of a class's rows,
        a bootstrap resample's share, can reach.
    resampling : Scheme, scikit-learn splitter or list of (train, test) row numbers, optional
        Which rows each fit trains on and is judged on. By default a blend gets 8 folds, repeated up to three times on
        a short table, and a plain network gets 100 bootstrap resamples; both are stratified.
    monotone : dict, optional
        ``{column: 1 or -1}``. The positive class's probability never falls (1) or never rises (-1) as that numeric or
        date column grows. It needs two classes.
    copies, keep
    random_state : int, numpy.random.Generator or None, default 0
        The seed. None takes a fresh one, which `model_` keeps as `seed`.
    n_threads

    Attributes
    ----------
    model_ : Model
        The fitted model, which can be saved without a pickle, explained and exported.
    result_ : Tuned
        All that `fastboot.tune` returned. Print it for a summary; `estimate` and `interval` are the score to expect on
        new rows.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : array of shape (n_columns,)
        Their names, if `X` was a frame whose names are all strings.

    Examples
    --------
    Missing a default costs five times as much as refusing a good loan:

    >>> from fastboot.estimators import TunedClassifier
    >>> from fastboot.tables import example_table
    >>> loans = example_table(n_rows=600)
    >>> classifier = TunedClassifier(costs={"default": 5}, models="linear").fit(loans.X, loans.y)
    >>> classifier.result_.measure
    'cost'
    >>> classifier.predict(loans.X).shape
    (600,)
    """

    measure: MeasureLike | None = None
    _: KW_ONLY
    models: str | Sequence[str] = "auto"
    hidden: int | tuple[int, ...] | None = None
    decay: float | None = None
    proportions: Proportions | str | None = None
    decision: str | float | Measure = "auto"
    costs: Costs = None
    positive: Any = None
    prevalence: Proportions | None = None
    size: int | None = None
    resampling: Scheme | None = None
    monotone: Mapping[Any, int] | None = None
    copies: str = "auto"
    keep: Keep = ()
    random_state: Seed = 0
    n_threads: int | None = None

    @shared_parameters()
    def fit(
        self,
        X: TableLike,
        y: VectorLike,
        groups: VectorLike | None = None,
        sample_weight: VectorLike | None = None,
    ) -> Self:
        """Train and compare the candidates, and keep the simplest that is as good as any.

        Parameters
        ----------
        X : data frame or array of shape (n_rows, n_columns)
            A pandas or polars frame, an Arrow table or an array. Numbers, text, categories, dates and missing cells are
            taken as they are. A sparse matrix is refused.
        y : array of shape (n_rows,)
            Each row's class label.
        groups, sample_weight

        Returns
        -------
        TunedClassifier
            This estimator, fitted.
        """
        X, y = self._begin_fit(X, y)
        settings = self.get_params(deep=False)
        settings["rng"] = settings.pop("random_state")
        self.result_ = tune(X, y, task=CLASSIFICATION, groups=groups, sample_weight=sample_weight, **settings)
        self.model_ = self.result_.model
        return self
