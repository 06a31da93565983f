from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._backend import Networks
from fastboot._checks import whole_number
from fastboot._codes import StopFlag
from fastboot._data import Coding, Doubles, Features, TableLike
from fastboot._files import PathLike
from fastboot._parallel import Execution
from fastboot._storage import StoredModel, read_model, write_model
from fastboot.engine._fitted import Fitted, averaged_outputs
from fastboot.engine._predictor import Predictor
from fastboot.measures import Rule

_ROWS_PER_BATCH = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Model(Predictor):
    """What you deploy: column coding, networks whose corrected outputs are averaged, and a decision rule.

    Made by `fit`, `tune` and `load`. A data frame's columns are matched by name.
    """

    _fitted: Fitted
    _coding: Coding
    # It reads the average, which is corrected already.
    _rule: Rule
    seed: int
    _n_threads: int | None = None

    def __repr__(self) -> str:
        return f"<Model: {self.task} on {len(self.columns)} columns, an average of {len(self._fitted)}>"

    @property
    def columns(self) -> list[str]:
        """The names of the columns that it reads."""
        return [code.name for code in self._coding.columns]

    @property
    def threshold(self) -> float | None:
        """With two classes, the positive class is decided where its probability is above this."""
        return self._rule.threshold

    def predict(self, X: TableLike) -> NDArray[Any]:
        """Return (n_rows,) labels or values."""
        return self._answers(self._scores(X))

    def predict_proba(self, X: TableLike) -> Doubles:
        """Return (n_rows, n_classes) probabilities, corrected for the mix, in the order of `classes`."""
        self._require_probabilities()
        return self._scores(X)

    def decision_function(self, X: TableLike) -> Doubles:
        """Return the margins by which `predict` decides.

        With two classes they are (n_rows,), and above 0 where the later class is decided. With more they
        are (n_rows, n_classes), and largest for the class decided. For regression they are the predictions.
        """
        scores = self._scores(X)
        if not len(self.classes):
            return scores
        margins = self._rule.margins(averaged_outputs(scores))[0]
        return margins[:, 0] if len(self.classes) == 2 else margins

    def save(self, path: PathLike) -> None:
        """Write the model to `path`, exactly as named, as a versioned `.npz` file with no pickle.

        If writing fails, as on a full disk, an earlier file at `path` is left as it was.
        """
        if not isinstance(self._fitted.ensemble, Networks):
            raise ValueError(
                "a model of scikit-learn estimators cannot be saved, because a model file holds no pickles; "
                "store the model, or its `estimators`, with pickle or joblib"
            )
        write_model(
            path, StoredModel(self._networks, self._fitted.rule.offsets, self._rule, self._coding, self.seed)
        )

    def _of_file(self, target: str, missing: tuple[str, ...]) -> Model:
        """Return the model with its `Table`'s `target` and `missing`, so that new rows are read as the old were."""
        return replace(self, _coding=replace(self._coding, target=target, missing=tuple(missing)))

    def _answers(self, scores: Doubles) -> NDArray[Any]:
        return self.classes[self._rule.decide(averaged_outputs(scores))[0]] if len(self.classes) else scores

    def _scores(self, X: TableLike) -> Doubles:
        features = Features.read(X, self._coding)

        def average(start: int, stop: int, flag: StopFlag) -> Doubles:
            return self._fitted.average(features.take(slice(start, stop)), flag)

        if len(features) * len(self._fitted) <= _ROWS_PER_BATCH:
            scores = self._fitted.average(features)
        else:
            scores = Execution(self._n_threads).gather(average, len(features), _ROWS_PER_BATCH)
        if not np.isfinite(scores).all():
            row = np.argwhere(~np.isfinite(scores))[0, 0]
            raise ValueError(
                f"row {row} of X (counting from 0) lies so far from the training rows that it overflows"
            )
        return scores


def load(path: PathLike, *, n_threads: int | None = None) -> Model:
    """Read a model that `Model.save` wrote. Nothing in the file is run.

    n_threads: for predicting; by default, all that this process may use. It never changes a result.

    A damaged file, one of another kind and one from a newer fastboot each raise ValueError.
    """
    if n_threads is not None:
        whole_number("n_threads", n_threads, 1)
    networks, offsets, rule, coding, seed = read_model(path)
    return Model(Fitted(networks, rule.corrected(offsets)), coding, rule, seed, n_threads)
