from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._checks import real_number
from fastboot._codes import StopFlag
from fastboot._data import Coding, Doubles, ErrorSummary, Features, Ranges, UsualRows, said
from fastboot._files import PathLike
from fastboot._parallel import Execution
from fastboot._storage import MODEL_FORMAT, Provenance, StoredMember, StoredModel, write_onnx
from fastboot._text import counted
from fastboot.engine._blend import Blend
from fastboot.engine._contributions import Shapley
from fastboot.engine._estimators import Estimators
from fastboot.engine._fitted import Fitted, averaged_outputs
from fastboot.engine._predictor import Predictor
from fastboot.engine._row import RowsLike, needs_source, read_rows
from fastboot.engine._row_average import RowAverage
from fastboot.engine._versions import Versions
from fastboot.measures import Rule

_ROWS_PER_BATCH = 4096
_KINDS = {
    "linear": "linear model",
    "additive": "additive model",
    "small": "small network",
    "deep": "deep network",
    "trees": "boosted-tree model",
}


@dataclass(frozen=True, eq=False, repr=False)
class Model(Predictor):
    """What you deploy: column coding, fits whose corrected outputs are averaged or blended, and a decision rule.

    Made by `fit`, `tune` and `load`. A data frame's columns are matched by name. One row may also be a mapping from
    those names to its cells, or a pandas series; the answer is shaped as for a frame of one row.
    """

    _fitted: Fitted | Blend
    _coding: Coding
    # It reads the average, which is corrected already.
    _rule: Rule
    seed: int
    _n_threads: int | None = None
    _provenance: Provenance = field(default_factory=Provenance)

    def __repr__(self) -> str:
        return f"<Model: {self.task} on {counted(len(self.columns), 'column')}, {self._made_of()}>"

    def _made_of(self, kind: str = "fit") -> str:
        """`kind` is what to call one fit of a model that is of none of `tune`'s families."""
        families, n_fits = Blend.of(self._fitted).families, len(self._fitted)
        kinds = [_KINDS.get(str(family.heaviest.family), kind) for _, family in families]
        if len(families) == 1:
            return f"the average of {counted(n_fits, kinds[0])}" if n_fits > 1 else f"a single {kinds[0]}"
        shares = ", ".join(f"{share:.0%} {kind}s" for (share, _), kind in zip(families, kinds, strict=True))
        return f"a blend of {n_fits:,} fits: {shares}"

    @property
    def members(self) -> list[tuple[float, Model]]:
        """Each family of a blend with its share, the heaviest first; for a plain model, just itself.

        This model's probabilities, or predictions, are the sum of the members' times their shares.
        """
        if len(families := Blend.of(self._fitted).families) == 1:
            return [(1.0, self)]
        provenance = Provenance(self._provenance.summaries)
        return [(share, replace(self, _fitted=family, _provenance=provenance)) for share, family in families]

    @property
    def family(self) -> str | None:
        """Which of `tune`'s families it is, such as "linear"; "blend" for several, and None for any other model."""
        blend = Blend.of(self._fitted)
        return "blend" if len(blend.families) > 1 else blend.heaviest.family

    @property
    def columns(self) -> list[str]:
        """The names of the columns that it reads."""
        return [code.name for code in self._coding.columns]

    @property
    def threshold(self) -> float | None:
        """With two classes, the positive class is decided where its probability is above this.

        It is None where costs from a column give each row its own.
        """
        return self._rule.threshold

    def predict(self, X: RowsLike) -> NDArray[Any]:
        """Return (n_rows,) labels or values."""
        features = self._features(X)
        return self._answers(self._scores(features), features)

    def predict_proba(self, X: RowsLike) -> Doubles:
        """Return (n_rows, n_classes) probabilities, corrected for the mix, in the order of `classes`."""
        self._require_probabilities()
        return self._scores(self._features(X))

    def predict_interval(self, X: RowsLike, level: float = 0.9) -> Doubles:
        """Return an interval for each row's own target, by conformal prediction from `tune`'s held-out errors.

        Parameters
        ----------
        X : data frame, array or mapping
            The rows, with the columns of training.
        level : float, default 0.9
            The share of new rows whose target is to lie within their interval. It holds over rows like those of
            training, and not for each kind of row.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The lower and upper ends.
        """
        level = real_number("level", level, above=0, below=1)
        return self._errors.interval(self._scores(self._features(X)), level)

    @property
    def _errors(self) -> ErrorSummary:
        if len(self.classes):
            raise ValueError(
                "predict_interval is for regression, but this model has classes; use predict_proba"
            )
        if self._provenance.errors is None:
            raise ValueError(
                "predict_interval needs held-out errors, which only a whole model from tune of release 0.2.0 or "
                "later has"
            )
        return self._provenance.errors

    def decision_function(self, X: RowsLike) -> Doubles:
        """Return the margins by which `predict` decides.

        With two classes they are (n_rows,), and above 0 where the later class is decided. With more they
        are (n_rows, n_classes), and largest for the class decided. For regression they are the predictions.
        """
        features = self._features(X)
        scores = self._scores(features)
        if not len(self.classes):
            return scores
        margins = self._rule.margins(averaged_outputs(scores), self._row_costs(features))[0]
        return margins[:, 0] if len(self.classes) == 2 else margins

    def contributions(self, X: RowsLike) -> Doubles:
        """Return what each column adds to each row's score, as Shapley values against the average training row.

        A row's contributions and `baseline` sum to the logit of the positive class's probability, or to the
        prediction. With more classes they sum to the logit of the probability of the class that `predict` decides.
        A column that the model ignores gets exactly 0.

        Parameters
        ----------
        X : data frame, array or mapping
            The rows, with the columns of training.

        Returns
        -------
        ndarray of shape (n_rows, n_columns)
            In the order of `columns`. A row's do not depend on the other rows.

        Notes
        -----
        For networks on up to five columns, every order of adding the columns is counted. On more, each network takes
        some orders and their reverses, which is exact where no more than two columns interact. The manual's page on
        explanation has the method for each kind of model, and its measured error.
        """
        features = self._features(X)
        return self._contributions(features, self._scores(features))

    @property
    def baseline(self) -> float | Doubles:
        """The score of the average training row, to which a row's `contributions` add.

        With more than two classes it is (n_classes,), in the order of `classes`: take that of the class decided.
        """
        baselines = self._shapley.baselines
        return baselines.copy() if len(self.classes) > 2 else float(baselines[self._rule.task.positive])

    def to_onnx(self, path: PathLike) -> None:
        """Write the whole model, from the user's columns to its decision, as an ONNX graph.

        The graph has an input of shape (n,) for each column, by its name: float64 with NaN for missing, or strings
        with "" for missing. Its outputs are `prediction` and, for classes, `probabilities`. It needs the extra `onnx`.

        Parameters
        ----------
        path : str or path
            The file to write, exactly as named.
        """
        write_onnx(path, self._stored("exported"))

    def save(self, path: PathLike) -> None:
        """Write the model to `path`, exactly as named, as a versioned `.npz` file with no pickle.

        If writing fails, as on a full disk, an earlier file at `path` is left as it was.
        The file holds single values from the training rows: the knots of curves, and each column's deciles and range.
        """
        MODEL_FORMAT.write(path, self._stored("saved"))

    def _stored(self, verb: str) -> StoredModel:
        members = []
        for family, share, fitted in Blend.of(self._fitted).members:
            if isinstance(fitted.ensemble, Estimators):
                raise ValueError(
                    f"a model of scikit-learn estimators cannot be {verb}, because a model file holds no pickles; "
                    "store the model, or its `estimators`, with pickle or joblib"
                )
            members.append(StoredMember(family, share, fitted.ensemble, fitted.rule.offsets))
        return StoredModel(members, self._rule, self._coding, self.seed, self._provenance)

    def _of_file(self, target: str, missing: tuple[str, ...]) -> Model:
        """Return the model with its `Table`'s `target` and `missing`, so that new rows are read as the old were."""
        return replace(self, _coding=replace(self._coding, target=target, missing=tuple(missing)))

    def _features(self, X: RowsLike) -> Features:
        if self._usual_rows is not None and (values := self._usual_rows.encode(X)) is not None:
            features = Features(values, self._coding)
        else:
            features = read_rows(X, self._coding, self._fitted, self._provenance.summaries)
        said(self._ranges.warnings(features.values))
        return features

    @cached_property
    def _usual_rows(self) -> UsualRows | None:
        return None if needs_source(self._fitted) else UsualRows(self._coding)

    @cached_property
    def _row_average(self) -> RowAverage | None:
        return RowAverage.of(Blend.of(self._fitted))

    @cached_property
    def _ranges(self) -> Ranges:
        return Ranges(self._coding, self._provenance.summaries)

    @cached_property
    def _versions(self) -> Versions:
        return Versions(Blend.of(self._fitted), self._coding, self._provenance.summaries)

    @cached_property
    def _shapley(self) -> Shapley:
        return Shapley(self._versions)

    def __getstate__(self) -> dict[str, Any]:
        """What was derived holds kernels, which cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _contributions(self, features: Features, scores: Doubles) -> Doubles:
        if len(self.classes) > 2:
            explained = np.searchsorted(self.classes, self._answers(scores, features))
        else:
            explained = np.full(len(features), self._rule.task.positive)
        return self._shapley.values(features, scores, explained, Execution(self._n_threads))

    def _row_costs(self, features: Features) -> Doubles | None:
        """Those that its decisions need."""
        return features.costs(self._rule.task) if self._rule.by_risk else None

    def _answers(self, scores: Doubles, features: Features) -> NDArray[Any]:
        if not len(self.classes):
            return scores
        return self.classes[self._rule.decide(averaged_outputs(scores), self._row_costs(features))[0]]

    def _scores(self, features: Features) -> Doubles:
        def average(start: int, stop: int, flag: StopFlag) -> Doubles:
            return self._fitted.average(features.take(slice(start, stop)), flag)

        if len(features) == 1 and self._row_average is not None:
            scores = self._row_average(features)
        elif len(features) * len(self._fitted) <= _ROWS_PER_BATCH:
            scores = self._fitted.average(features)
        else:
            scores = Execution(self._n_threads).gather(average, len(features), _ROWS_PER_BATCH)
        if not np.isfinite(scores).all():
            row = np.argwhere(~np.isfinite(scores))[0, 0]
            raise ValueError(
                f"row {row} of X (counting from 0) lies so far from the training rows that it overflows"
            )
        return scores
