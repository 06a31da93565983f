"""`monitor`: from a model and rows without outcomes to a `Monitoring`."""

from __future__ import annotations

from typing import Any

import numpy as np

from fastboot._arrays import Indices, VectorOrName
from fastboot._cells import FEWEST_ROWS_STORED, Texts
from fastboot._checks import flag
from fastboot._data import Columns, Features, NamedColumns, TableLike
from fastboot._model import Model, read_features, read_groups, read_weights
from fastboot._parallel import progress_display
from fastboot.exceptions import InputError, InputTypeError
from fastboot.validation._drift import column_drifts, reference_name, reference_summaries, score_drift
from fastboot.validation._monitoring import OTHER_LEVELS, Monitoring, Period
from fastboot.validation._periods import Periods, period_column, split_periods

_MOST_LEVELS = 20
# A level that at most two rows of training held is seldom as common, later, as so many of them would have made it.
_BEYOND_RARE = 12


def monitor(
    model: Model,
    X: TableLike,
    *,
    by: str | int | None = None,
    period: str | None = None,
    sample_weight: VectorOrName | None = None,
    groups: VectorOrName | None = None,
    progress: bool = False,
) -> Monitoring:
    """Tell how far the rows that a model now scores have drifted from those of training. It needs no outcomes.

    It gives the population stability index (PSI) of each column and of the score, over all rows and in each period,
    with levels that are new and columns that are missing more often.

    Parameters
    ----------
    model : Model
        From `fit`, `load` or ``tune(...).model``. One that was recalibrated is compared with the rows of its latest
        recalibration.
    X : data frame or array of shape (n_rows, n_columns)
        The model's columns, and any others that another argument names.
    by : str or int, optional
        The column of `X` (its position, for an array) that gives each row's period, as a label, a number or a date. If
        there is no such column, it may be a value of `period`, by which the one column of dates in `X` is cut. By
        default all rows are one period.
    period : {"day", "week", "month", "quarter", "year"}, optional
        The length of the periods, where `by` names dates. By default they are months, unless that gives fewer than 3
        periods or more than 36.
    sample_weight, groups : array of shape (n_rows,) or str, optional
        Each row's sampling weight and subject, as in `validate`. Rows of one subject tell less than so many subjects.
    progress : bool, default False
        Whether to show progress on stderr.

    Returns
    -------
    Monitoring
        With the `drift` of all rows, and the same for each of its `periods`. Print it for a summary.

    Raises
    ------
    ValueError, TypeError
        For bad input, such as a column that is missing or over 400 periods. Also for a model from a file of format 1,
        which holds no summary of its training rows.

    See Also
    --------
    fastboot.validate : Score the model, once the outcomes are known.
    fastboot.Model.recalibrate : Move it to the new population.
    fastboot.report.write_report : Write the result as a page.

    Examples
    --------
    Applicants become older in the third month:

    >>> import fastboot as fb
    >>> loans = fb.tables.example_table(n_rows=3500)
    >>> model = fb.fit(loans.X[:2000], loans.y[:2000], fb.Learner(fb.Network(hidden=())))
    >>> later = loans.X[2000:].assign(month=["Jan"] * 500 + ["Feb"] * 500 + ["Mar"] * 500)
    >>> later.loc[later["month"] == "Mar", "age"] += 8
    >>> watched = fb.monitor(model, later, by="month")
    >>> {month: period.drifted for month, period in watched.periods.items()}
    {'Jan': (), 'Feb': (), 'Mar': ('age',)}
    >>> watched.periods["Mar"].drift["age"] > watched.drift["age"]
    True
    """
    if not isinstance(model, Model):
        hint = "; pass its .model" if isinstance(getattr(model, "model", None), Model) else ""
        raise InputTypeError(f"model must be a Model, from fit or load, got a {type(model).__name__}{hint}")
    if not reference_summaries(model):
        raise InputError(
            "the model holds no summary of its training rows to compare with, as files of format 1 do not; "
            "train it again, or recalibrate it"
        )
    if by is None and period is not None:
        raise InputError("period needs by, to name the column of dates")
    columns, named = Columns(X), NamedColumns(X, sample_weight=sample_weight, groups=groups)
    position = None if by is None else period_column(by, columns)
    extra = [*([] if position is None else [position]), *map(columns.names.index, named.names.values())]
    weights = read_weights(model, columns, named.vectors["sample_weight"])
    subjects, rows = read_groups(model, columns, named.vectors["groups"]), np.flatnonzero(weights)
    features = read_features(model, columns, extra)
    periods = Periods("", None, {}) if by is None else split_periods(by, period, columns, features, rows)
    outcome, levels = model._rule.outcome, _NewLevels(model, features)

    # Scoring the rows takes about as long as two passes over their columns.
    n_passes = 3 + bool(periods.rows)
    with progress_display(
        "monitor", n_passes * len(rows), flag("progress", progress), counted=False
    ) as advance:
        predictions = model._scores(features)
        scores, is_positive = outcome.headline(predictions), None
        # A row's own costs may be missing, and drift is then all the more worth telling.
        if outcome.decision and outcome.decision.is_binary and not model._rule.by_risk:
            is_positive = model._decided(predictions, features) == model.positive
        advance(2 * len(rows))

        def of_rows(part: Indices, n_periods: int) -> Period:
            shares, its_groups = (
                weights[part] / weights[part].sum(),
                None if subjects is None else subjects[part],
            )
            drifts = column_drifts(model, features.values[part], shares, its_groups, n_periods)
            # One period of the column that makes the periods is unlike all of training by construction.
            if n_periods > 1 and (own := drifts.get(periods.column)):
                drifts[periods.column] = own._replace(psi=np.nan, raw=np.nan)
            found = Period._of(
                drifts,
                score_drift(model, scores[part], shares, its_groups, n_periods),
                n_rows=len(part),
                mean_score=float(shares @ scores[part]),
                positive_share=None if is_positive is None else float(shares @ is_positive[part]),
                new_levels=levels.among(part),
            )
            advance(len(part))
            return found

        whole = of_rows(rows, 1)
        by_period = {name: of_rows(rows[part], len(periods.rows)) for name, part in periods.rows.items()}
    return Monitoring(
        **vars(whole),
        periods=by_period or {"all": whole},
        by=None if by is None else periods.column,
        period=periods.unit,
        reference=reference_name(model),
        warnings=tuple(model._ranges.warnings(features.values)),
        _model=model,
    )


class _NewLevels:
    """Each row's level that the model does not know, by name if enough rows hold it for a report to keep."""

    def __init__(self, model: Model, features: Features) -> None:
        self._columns: dict[str, tuple[list[Any], Indices]] = {}
        summaries = model._provenance.summaries or model._provenance.reference
        for index, (code, summary) in enumerate(zip(model._coding.given, summaries, strict=False)):
            # With thousands of levels, new ones are expected.
            if code.levels is None or (code.pooled and code.checksum is None):
                continue
            is_new = features.values[:, index] == (len(code.levels) if code.pooled else -1)
            if not is_new.any():
                continue
            cells = None if features.source is None else code.read(Columns(features.source), index)
            words, codes = (cells.words, cells.codes) if isinstance(cells, Texts) else ([""], 0 * is_new)
            counts, least = np.bincount(codes[is_new], minlength=len(words)), float(FEWEST_ROWS_STORED)
            if code.pooled:
                # The names of training's rare levels were not kept, so only a common one is known to be new.
                least += _BEYOND_RARE * len(features) / max(summary.effective_rows, 1)
            named = [at for at in np.argsort(-counts, kind="stable")[:_MOST_LEVELS] if counts[at] >= least]
            numbers = np.full(len(words), -1 if code.pooled else len(named))
            numbers[named] = np.arange(len(named))
            names = [*(words[at] for at in named), OTHER_LEVELS]
            self._columns[code.name] = names, np.where(is_new, numbers[codes], -1)

    def among(self, rows: Indices) -> dict[str, dict[str, int]]:
        found: dict[str, dict[str, int]] = {}
        for column, (names, numbers) in self._columns.items():
            counts = np.bincount(numbers[rows] + 1, minlength=len(names) + 1)[1:].tolist()
            if any(counts):
                found[column] = {name: count for name, count in zip(names, counts, strict=True) if count}
        return found
