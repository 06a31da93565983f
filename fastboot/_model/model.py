from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastboot._arrays import Array, Doubles, VectorLike, VectorOrName
from fastboot._cells import Spelling
from fastboot._checks import real_number, whole_number
from fastboot._codes import StopFlag
from fastboot._data import (
    Coding,
    ErrorSummary,
    Features,
    RecalibrationRecord,
    SingleRowEncoder,
    TableLike,
    TrainingRanges,
    exposure_of,
    warn_of_data,
)
from fastboot._model.exportable import Exportable
from fastboot._model.extrapolation import Extrapolation
from fastboot._model.perturber import Perturber
from fastboot._model.recalibration.recalibrate import recalibrated
from fastboot._model.row import RowsLike, read_rows
from fastboot._model.row_average import RowAverage
from fastboot._model.shapley.contributions import Shapley
from fastboot._outcomes import Horizon, Proportions, Survival, read_exposure
from fastboot._parallel import Execution
from fastboot._storage import Provenance
from fastboot._text import counted
from fastboot._training import Blend
from fastboot.exceptions import InputError
from fastboot.measures import Rule

_ROWS_PER_BATCH = 4096
Exposure = VectorOrName | float | None


@dataclass(frozen=True, eq=False, repr=False)
class Model(Exportable):
    """A trained classifier or regression, which goes from a table's own columns to a prediction.

    `fit`, `tune` and `load` make it. It holds the coding of the columns, one fit or many, and a decision rule. With
    many fits, it averages their corrected probabilities or their predictions, and only then decides. A blend, which
    `tune` makes, is a weighted average of several families of fits, such as linear models and deep networks. Every
    model from `tune` is recalibrated on its held-out (out-of-fold) predictions. If no target in training was below 0,
    no prediction is, and likewise above 0.

    Attributes
    ----------
    seed : int
        The seed that it was trained with. Give it as `rng` to repeat the training.

    See Also
    --------
    fastboot.validate : Judge it on later rows.
    fastboot.explain : Say what each column does in it.

    Notes
    -----
    **New rows.** A data frame's columns are matched by name, and others are ignored. An array, or any table for a model
    that was trained on an array, is read by position. A level that training never saw is taken as the column's average,
    with a `DataWarning`. Levels that only one or two training rows held are pooled as one with no name, and where there
    were any, a new level joins them; the warning cannot tell the two apart. In a column of over 1,000 levels there is
    no warning.

    **Dates.** Besides its trend, a date gives its hour, weekday and month, in its own time zone, where the training
    rows can show them. It gives none under a monotone constraint. A date that stands for none, such as 9999-12-31, is
    missing. A time with no zone is local to the zone of training.

    **One row.** `predict`, `predict_proba`, `decision_function`, `predict_interval` and `contributions` also take one
    row as a mapping from column names to cells, or as a pandas series, and treat it as a frame of one row. None and
    NaN are missing cells, other keys are ignored, and an absent key is an error. fastboot's own fits give a row the
    same result, bit for bit, alone as in a table. A dict is quickest. A date, or a word that is no level as training
    spelt it, takes longer the first time that it is met.

    Examples
    --------
    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=300)
    >>> model = fb.fit(loans.X, loans.y)
    >>> model.classes.tolist()
    ['default', 'repaid']
    >>> model.predict_proba(loans.X).shape
    (300, 2)

    One applicant, whose income is not known:

    >>> applicant = loans.X.iloc[0].to_dict() | {"age": 30, "income": None}
    >>> model.predict(applicant).shape
    (1,)
    >>> reasons = dict(zip(model.columns, model.contributions(applicant)[0]))
    >>> list(reasons)[:3]
    ['age', 'income', 'amount']
    """

    _blend: Blend
    _coding: Coding
    # It reads the average, which is corrected already.
    _rule: Rule
    seed: int
    _n_threads: int | None = None
    _provenance: Provenance = field(default_factory=Provenance)

    def __repr__(self) -> str:
        changes = "".join(f"; {record._brief}" for record in self.recalibrations)
        return f"<Model: {self.task} on {counted(len(self.columns), 'column')}, {self._made_of()}{changes}>"

    def _made_of(self, kind: str = "fit") -> str:
        return self._blend.describe(kind)

    @property
    def members(self) -> list[tuple[float, Model]]:
        """The families of a blend, as a list of (share, `Model`) pairs with the largest share first.

        This model's probabilities, or predictions, are the sum of the members' times their shares. A model that is no
        blend is its own only member, with a share of 1.
        """
        if len(families := self._blend.families) == 1:
            return [(1.0, self)]
        provenance = self._provenance._replace(
            measure=None, estimate=None, interval=None, score_summary=None, errors=None
        )
        return [(share, replace(self, _blend=family, _provenance=provenance)) for share, family in families]

    @property
    def family(self) -> str | None:
        """The family of its fits: "linear", "additive", "small", "deep" or "trees", or "blend" for several.

        These are the families that `tune` blends. It is None for any other model, such as one from `fit`.
        """
        return "blend" if len(self._blend.families) > 1 else self._blend.heaviest.family

    @property
    def columns(self) -> list[str]:
        """The names of the columns that it reads, as a list. Those of an array are "0", "1" and so on."""
        return list(self._coding.names)

    @property
    def threshold(self) -> float | None:
        """The probability of the positive class above which that class is decided.

        It is None unless there are two classes and the model gives probabilities. It is also None where costs from a
        column give each row its own threshold.
        """
        return self._rule.threshold

    def predict(self, X: RowsLike, *, exposure: Exposure = None) -> Array:
        """Return each row's decided class, or predicted value.

        The class follows from the model's decision rule, and so need not be the most likely one. A survival model
        decides 1 where its risk at the horizon is above the threshold. A count or an amount is the expected total for
        the row's own exposure.

        Parameters
        ----------
        X : data frame, array of shape (n_rows, n_columns) or mapping
            The rows, with the columns of training. A mapping or a pandas series is one row.
        exposure : float, array of shape (n_rows,) or str, optional
            For a count or an amount. The default is the column of `X` that gave it in training; 1 gives the rate.

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels of the type that `y` had, or values.
        """
        features = self._features(X)
        return self._decided(self._totals(self._scores(features), X, exposure), features)

    def predict_proba(self, X: RowsLike) -> Doubles:
        """Return each row's class probabilities, corrected for the class mix of training.

        Parameters
        ----------
        X : data frame, array of shape (n_rows, n_columns) or mapping
            The rows, with the columns of training. A mapping or a pandas series is one row.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes`. For a survival model, that is 1 less the risk at the horizon, and that risk.

        Raises
        ------
        ValueError
            For regression, or if the model's scores only rank the rows, as when `fit` trained it for AUC.
        """
        self._require_probabilities()
        return self._rule.outcome.probabilities(self._scores(self._features(X)))

    def predict_survival(self, X: RowsLike, times: ArrayLike) -> Doubles:
        """Return each row's survival curve: its probability of being free of any event at each of the `times`.

        Parameters
        ----------
        X : data frame, array of shape (n_rows, n_columns) or mapping
            The rows, with the columns of training. A mapping or a pandas series is one row.
        times : array of shape (n_times,)
            In the unit of training, or durations. None may lie beyond the follow-up of training.

        Returns
        -------
        ndarray of shape (n_rows, n_times)
            Probabilities, which never rise with time.

        Raises
        ------
        ValueError
            If this is no survival model, or a time is negative or beyond follow-up.

        Examples
        --------
        >>> import numpy as np
        >>> import fastboot as fb
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(300, 2))
        >>> time, dropout = rng.exponential(np.exp(-X[:, 0])), rng.exponential(3, 300)
        >>> y = fb.Surv(np.minimum(time, dropout), time < dropout)
        >>> model = fb.fit(X, y, fb.Learner(fb.Network(hidden=())), horizon=1)
        >>> model.predict_survival(X, [0.5, 1, 2]).shape
        (300, 3)
        """
        outcome = self._survival("predict_survival")
        times = outcome.within_follow_up("times", times)
        return outcome.survival(self._scores(self._features(X)), times)

    def predict_risk(self, X: RowsLike, horizon: Horizon = None, cause: int = 1) -> Doubles:
        """Return each row's risk of the event by a horizon: its cumulative incidence.

        With competing events, the risks of all causes and `predict_survival` add up to 1.

        Parameters
        ----------
        X : data frame, array of shape (n_rows, n_columns) or mapping
            The rows, with the columns of training. A mapping or a pandas series is one row.
        horizon : float or duration, optional
            Any time within the follow-up of training. The default is the model's own `horizon`.
        cause : int, default 1
            1 for the event, or 2 and up for a competing one.

        Returns
        -------
        ndarray of shape (n_rows,)
            Probabilities.

        Raises
        ------
        ValueError
            If this is no survival model, or the horizon is beyond follow-up, or training had no such cause.
        """
        outcome = self._survival("predict_risk").at_horizon(horizon)
        cause = whole_number("cause", cause, 1, outcome.hazards.n_causes)
        scores = self._scores(self._features(X))
        if cause == 1:
            return outcome.headline(scores)
        return outcome.risks(scores, np.array([outcome.horizon]), cause)[:, 0]

    def _survival(self, what: str) -> Survival:
        if not isinstance(outcome := self._rule.outcome, Survival):
            raise InputError(
                f"{what} needs a survival model, trained on y=Surv(time, event), but the task is {self.task}"
            )
        return outcome

    def _totals(self, scores: Doubles, X: RowsLike, exposure: Exposure) -> Doubles:
        """Rates times each row's exposure. Other predictions are left as they are."""
        exposure = exposure_of(X, exposure, self._coding, self._rule.outcome)
        return scores if exposure is None else scores * read_exposure(exposure, len(scores))

    def predict_interval(self, X: RowsLike, level: float = 0.9, *, exposure: Exposure = None) -> Doubles:
        """Return a prediction interval for each row's own target, for a quantity, count or amount that `tune` made.

        Parameters
        ----------
        X : data frame, array of shape (n_rows, n_columns) or mapping
            The rows, with the columns of training. A mapping or a pandas series is one row.
        level : float, default 0.9
            The share of new rows whose target is to lie within their interval. It holds over rows like those of
            training, and roughly for each kind of row.
        exposure : float, array of shape (n_rows,) or str, optional
            For a count or an amount. The default is the column of `X` that gave it in training; 1 gives the rate.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The lower and upper ends.

        Raises
        ------
        ValueError
            If the held-out rows were too few for `level`, or the model has classes. Also if it has no held-out errors,
            as is so for a model from `fit`, for one of a blend's `members`, and for a file from release 0.1.0.

        Notes
        -----
        The interval is conformal, after Lei et al. (2018). A row's typical error is modelled on its prediction and its
        columns, by those effects for which `tune`'s held-out errors give clear evidence. Each of those errors is
        divided by a typical error that was fitted without it. In units of its own, a new row's interval reaches as far
        as the share `level` of them did, with the new row counted as one more.

        - If the errors are skewed, each end is found apart, and leaves out half of the rest.
        - If the target was never below 0, or never above, no interval goes beyond 0. Where targets of exactly 0 are
          common, it goes all the way there.
        - For a count or an amount above any that was predicted in training, both ends grow in proportion to it.
        - Beyond a column's range in training, it widens to hold anything from the prediction's levelling off to its
          going on at twice its trend. For a level that training never saw, it widens to hold the predictions for the
          commonest levels. No held-out row can vouch for `level` there.

        A file from release 0.2.0 gives the intervals that it gave then, whose width depends on the prediction alone.

        References
        ----------
        Lei, J., G'Sell, M., Rinaldo, A., Tibshirani, R. J. and Wasserman, L. (2018). Distribution-free predictive
        inference for regression.
        """
        level = real_number("level", level, above=0, below=1)
        features = self._features(X)
        return self._intervals(
            features, self._scores(features), level, self._totals(np.ones(len(features)), X, exposure)
        )

    def decision_function(self, X: RowsLike) -> Doubles:
        """Return the scores by which `predict` decides, with the threshold or the costs already applied.

        Parameters
        ----------
        X : data frame, array of shape (n_rows, n_columns) or mapping
            The rows, with the columns of training. A mapping or a pandas series is one row.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            With two classes there is one score for each row. It is above 0 where the later of `classes` is decided,
            whichever is the positive one. With more there is one for each class, and the largest is decided. For
            regression they are the predictions.
        """
        features = self._features(X)
        scores = self._scores(features)
        if not self._rule.outcome.decision:
            return self._totals(scores, X, None)
        margins = self._rule.margins(self._rule.logits_of(scores[None]), self._row_costs(features))[0]
        return margins[:, 0] if self._rule.outcome.decision.is_binary else margins

    def contributions(self, X: RowsLike) -> Doubles:
        """Return what each column adds to each row's score, as Shapley values against the training population.

        A row's contributions and `baseline` sum to its score. With two classes, that is the logit of the positive
        class's probability. With more, it is the logit of the probability of the class that `predict` decides, and for
        regression it is the prediction. For a count or an amount it is the logarithm of the rate, so their exponentials
        are relativities, and for a survival model the logit of the risk at the horizon. They describe the model, and
        not what causes the outcome.

        Parameters
        ----------
        X : data frame, array of shape (n_rows, n_columns) or mapping
            The rows, with the columns of training. A mapping or a pandas series is one row.

        Returns
        -------
        ndarray of shape (n_rows, n_columns)
            In the order of `columns`. Over the training rows, each column's average about 0, and a column that the
            model ignores gets exactly 0. A row's contributions depend neither on the other rows nor on the number of
            threads.

        See Also
        --------
        fastboot.explain : Each column's importance and effect over many rows.

        Notes
        -----
        **Method.** A column's Shapley value is the gain in the score as it joins the other columns, averaged over the
        orders of joining (Shapley 1953). Columns that have not yet joined come from a background row, which makes the
        values interventional. A date joins together with its hour, weekday and month. For a linear or additive model,
        a contribution is the column's term less that term's training mean.

        A model holds no training rows. Its background rows are made up, with the distribution of each column in
        training, and about their rank correlations. The fits together start from 16 or more of them, each in one order
        and its reverse, which is exact where no three columns interact (Mitchell et al. 2022). Boosted trees take each
        tree's splits from the top down and from the bottom up. The values are then centred on 320 made-up rows.

        A model averages its fits' probabilities, and not their logits. So each fit's values count by how far its
        probability moves with its logit, which keeps the sum exact. What float32 rounding leaves over is shared among
        the columns by the size of their contributions.

        **Limits.**

        - Where columns interact the values are estimates. They are mostly within a tenth of those from every order and
          every row, but a pure product of three columns is shared out only to within a third.
        - A file from release 0.1.0 knows nothing of its training rows but their average, and is measured against that.
        - A cost from a column also moves the row's threshold, which the contributions do not show.
        - An estimator's probability of exactly 0 or 1 has no logit, and is taken as 0.001 or 0.999.
        - Estimators are slow: a row costs each fit about 32 predictions for each column.
        - Later releases may refine the method, so keep the contributions that you have reported.

        References
        ----------
        Shapley, L. S. (1953). A value for n-person games.

        Mitchell, R., Cooper, J., Frank, E. and Holmes, G. (2022). Sampling permutations for Shapley value estimation.

        Examples
        --------
        >>> import numpy as np
        >>> import fastboot as fb
        >>> loans = fb.tables.example_table(n_rows=300)
        >>> model = fb.fit(loans.X, loans.y)
        >>> parts = model.contributions(loans.X)
        >>> risk = model.predict_proba(loans.X)[:, list(model.classes).index(model.positive)]
        >>> np.allclose(model.baseline + parts.sum(axis=1), np.log(risk / (1 - risk)))
        True
        """
        features = self._features(X)
        return self._contributions(features, self._scores(features))

    @property
    def baseline(self) -> float | Doubles:
        """The average score of the training population, to which a row's `contributions` add.

        The score is as `contributions` describes it. With more than two classes the baseline is an array of mean logits
        in the order of `classes`: take that of the class decided.

        For a scikit-learn pipeline on a column whose levels look like numbers, it is known only once `contributions`
        has seen a table.
        """
        baselines, decision = self._shapley.baselines, self._rule.outcome.decision
        if decision and not decision.is_binary:
            return baselines.copy()
        return float(baselines[decision.positive if decision else 0])

    def recalibrate(
        self,
        X: TableLike,
        y: VectorLike,
        *,
        slope: bool = True,
        exposure: VectorOrName | None = None,
        prevalence: Proportions | None = None,
        positive: Any = None,
        sample_weight: VectorOrName | None = None,
        groups: VectorOrName | None = None,
        copies: str = "auto",
        progress: bool = False,
    ) -> Model:
        """Return a new model for the population of these rows, with its calibration intercept and slope refitted.

        The log odds, the logarithm of the rate or hazard, or the quantity becomes intercept + slope x the old one, by
        maximum likelihood, or by mae, rmsle or mape for a model that aims at one of those. This model is left as it is.
        The new one's `recalibrations` say what was changed.

        Parameters
        ----------
        X : data frame or array of shape (n_rows, n_columns)
            Rows that the model was not trained on, with its columns.
        y : array of shape (n_rows,)
            Their labels or values, or a `Surv`.
        slope : bool, default True
            False moves only the level. So does True, with a warning, if the rows cannot tell a slope.
        exposure : str or array of shape (n_rows,), optional
            For a count or an amount. The default is the column of `X` that gave it in training.
        prevalence : dict, optional
            ``{label: share}`` in the new population, if the rows were sampled by class. By default their own shares
            count, whatever prevalence `tune` was given.
        positive : label, optional
            For a survival model, the label of the event, if these rows are not coded as in training.
        sample_weight, groups : array of shape (n_rows,) or str, optional
            Each row's sampling weight and subject, as in `fastboot.validate`.
        copies : {"auto", "together", "apart"}, default "auto"
            As in `fastboot.validate`. "apart" takes rows that equal those of training for different cases. Give it for
            the same cases with later outcomes too, such as renewed policies.
        progress : bool, default False
            Whether to show progress on stderr.

        Returns
        -------
        Model
            A threshold that was given or follows from costs stays, and one that was tuned is tuned again. Prediction
            intervals, and the reference for drift, come from these rows.

        Raises
        ------
        ValueError
            With under 5 events, or rows of a quantity. If the slope is not positive. For rows of training that
            `fastboot.validate` would refuse.

        Warns
        -----
        EstimateWarning
            With under 100 events, or if something could not be refitted.

        Examples
        --------
        >>> import fastboot as fb
        >>> loans = fb.tables.example_table(n_rows=4000)
        >>> X, y = loans.X, loans.y
        >>> model = fb.fit(X[:2000], y[:2000], fb.Learner(fb.Network(hidden=())))
        >>> moved = model.recalibrate(X[2000:], y[2000:], slope=False, prevalence={"default": 0.02})
        >>> change = moved.recalibrations[-1]
        >>> change.slope, round(change.mean_after, 3)
        (1.0, 0.02)
        """
        vectors = {"y": y, "exposure": exposure, "sample_weight": sample_weight, "groups": groups}
        return recalibrated(self, X, vectors, slope, prevalence, positive, copies, progress)

    @property
    def recalibrations(self) -> tuple[RecalibrationRecord, ...]:
        """What each call of `recalibrate` changed, as a tuple of `RecalibrationRecord` with the latest last."""
        return self._provenance.recalibrations

    def _of_file(
        self,
        target: str,
        missing: tuple[str, ...],
        target_spelling: Spelling = Spelling(),  # noqa: B008
        weight_column: str | None = None,
        group_column: str | None = None,
        exposure_column: str | None = None,
        **others: Any,
    ) -> Model:
        """Return the model with these facts of its `Table`, so that new rows are read as the old were."""
        coding = replace(
            self._coding,
            target=target,
            y_name=None,
            missing=tuple(missing),
            target_spelling=target_spelling,
            weight_column=weight_column,
            group_column=group_column,
            exposure_column=exposure_column or self._coding.exposure_column,
            **others,
        )
        return replace(self, _coding=coding)

    def _outcome_name(self, y: Any = None) -> Any:
        """That of training, or else that of this `y`."""
        return self._coding.target or self._coding.y_name or getattr(y, "name", None)

    def _features(self, X: RowsLike) -> Features:
        if self._usual_rows is not None and (values := self._usual_rows.encode(X)) is not None:
            features = Features(values, self._coding)
        else:
            features = read_rows(X, self._coding, self._provenance.summaries, self._blend.needs_source)
        warn_of_data(self._ranges.warnings(features.values))
        return features

    @cached_property
    def _usual_rows(self) -> SingleRowEncoder | None:
        if self._blend.needs_source:
            return None
        return SingleRowEncoder(self._coding, self._provenance.summaries)

    @cached_property
    def _row_average(self) -> RowAverage | None:
        return RowAverage.of(self._blend)

    @cached_property
    def _ranges(self) -> TrainingRanges:
        return TrainingRanges(self._coding, self._provenance.summaries)

    @cached_property
    def _extrapolation(self) -> Extrapolation:
        return Extrapolation(self._perturber, self._provenance.summaries)

    @cached_property
    def _perturber(self) -> Perturber:
        return Perturber(self._blend, self._coding, self._provenance.summaries)

    def _with_fits(self, blend: Blend) -> Model:
        return replace(self, _blend=blend)

    @cached_property
    def _shapley(self) -> Shapley:
        return Shapley(self._perturber)

    def __getstate__(self) -> dict[str, Any]:
        """What was derived holds kernels, which cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _contributions(self, features: Features, scores: Doubles) -> Doubles:
        decision = self._rule.outcome.decision
        if decision and not decision.is_binary:
            explained = np.searchsorted(self.classes, self._decided(scores, features))
        else:
            explained = np.full(len(features), decision.positive if decision else 0)
        return self._shapley.values(features, scores, explained, Execution(self._n_threads))

    def _intervals(self, features: Features, scores: Doubles, level: float, exposure: Doubles) -> Doubles:
        errors = self._errors
        totals, excess = scores * exposure, np.ones(len(scores))
        if self._rule.outcome.link == "log":
            # Past the largest held-out total, the error of the rate alone grows in proportion.
            excess = np.maximum(totals / errors.predictions[-1], 1)
        ends = errors.interval(totals / excess, features.values, level) * excess[:, None]
        if errors.extrapolates:
            ends += self._extrapolation.widening(features, scores, self._scores) * exposure[:, None]
        return ends.clip(*self._rule.outcome.bounds)

    @property
    def _errors(self) -> ErrorSummary:
        outcome = self._rule.outcome
        if not outcome.has_prediction_intervals:
            hint = "; use predict_proba" if outcome.decision else ""
            raise InputError(
                f"predict_interval is for regression, but this model has {outcome.words.noun}{hint}"
            )
        if self._provenance.errors is None:
            raise InputError(
                "predict_interval needs held-out errors, which only a whole model from tune of release 0.2.0 or "
                "later has"
            )
        return self._provenance.errors

    def _row_costs(self, features: Features) -> Doubles | None:
        """Those that its decisions need."""
        return features.costs(self._rule.outcome) if self._rule.by_risk else None

    def _decided(self, scores: Doubles, features: Features) -> Array:
        """What `predict` returns: each row's class or, with no decision to make, the `scores` themselves."""
        if not self._rule.outcome.decision:
            return scores
        return self.classes[self._rule.decide_by(scores[None], self._row_costs(features))[0]]

    def _scores(self, features: Features) -> Doubles:
        def average(start: int, stop: int, flag: StopFlag) -> Doubles:
            return self._blend.average(features.take(slice(start, stop)), flag)

        if len(features) == 1 and self._row_average is not None:
            scores = self._row_average(features)
        elif len(features) * len(self._blend) <= _ROWS_PER_BATCH:
            scores = self._blend.average(features)
        else:
            scores = Execution(self._n_threads).gather(average, len(features), _ROWS_PER_BATCH)
        if not np.isfinite(scores).all():
            row = np.argwhere(~np.isfinite(scores))[0, 0]
            raise InputError(
                f"row {row} of X (counting from 0) lies so far from the training rows that it overflows"
            )
        return scores
