"""The table that a scikit-learn estimator is given: the user's own, a frame with categories, or numbers."""

from __future__ import annotations

import re
from collections.abc import Sized
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Doubles, Indices
from fastboot._checks import offers
from fastboot._data import Coding, ColumnCode, Columns, Dataset, Features, Transform
from fastboot._families.scikit_learn.screened_numbers import ScreenedNumbers
from fastboot._families.scikit_learn.wrapped import (
    is_search,
    library,
    members,
    named_categories,
    parts,
    will_predict,
)

SOURCE, FRAME, NUMBERS = "source", "frame", "numbers"
# Wrappers that hand a frame on as it is. Others, such as bagging, first make an array of it.
_KEEP_FRAMES = re.compile(
    "CalibratedClassifierCV|TransformedTargetRegressor|Voting.*|Stacking.*|.*ThresholdClass.*"
)
# Settings that have an entry for each of the user's columns, or bind one to a monotone effect.
_BY_COLUMN = re.compile(r"(.*__)?(monoton.*|interaction_c.*|feature_(weights|types|contri)|.*_by_feature)")
_NOT_IN_NAMES = re.compile(r'[][{}<":,\s]')


def _has_settings_by_column(estimator: Any) -> bool:
    return any(map(named_categories, parts(estimator))) or any(
        _BY_COLUMN.fullmatch(name) and isinstance(value, Sized) and len(value)
        for name, value in estimator.get_params().items()
    )


def _takes_categories(estimator: Any, n_levels: int) -> bool:
    """Whether it learns from categories itself, when a column has as many as `n_levels`."""
    from sklearn.utils.validation import has_fit_parameter

    settings = estimator.get_params(deep=False)
    if named_categories(estimator):
        return True
    if isinstance(settings.get("categorical_features"), str):
        return 0 < n_levels <= settings.get("max_bins", n_levels)
    asks = settings.get("enable_categorical") or has_fit_parameter(estimator, "categorical_feature")
    return bool(asks and n_levels)


def _readers(estimator: Any) -> list[Any]:
    """The estimators in it that are the first to read the cells of a frame."""
    if hasattr(estimator, "steps"):
        # A sampler only picks rows.
        steps = (step for _, step in estimator.steps if hasattr(step, "fit"))
        return _readers(next((step for step in steps if not hasattr(step, "fit_resample")), None))
    keeps_frames = is_search(estimator) or _KEEP_FRAMES.fullmatch(type(estimator).__name__)
    if keeps_frames and members(estimator) and not getattr(estimator, "passthrough", False):
        return [reader for member in members(estimator) for reader in _readers(member)]
    return [estimator]


def _may_code(estimator: Any) -> bool:
    """Whether it has a step that may want more than numbers: an encoder, a function, or someone's own."""
    return any(
        type(step).__name__.endswith(("Encoder", "FunctionTransformer"))
        or library(step) not in ("sklearn", "imblearn")
        for part in parts(estimator)
        for _, step in getattr(part, "steps", ())[:-1]
        if hasattr(step, "fit")
    )


def _codes_its_own_columns(estimator: Any, coding: Coding) -> bool:
    if hasattr(estimator, "steps") or any(hasattr(part, "transformers") for part in parts(estimator)):
        return True
    if hasattr(estimator, "estimator"):
        return any(_codes_its_own_columns(member, coding) for member in members(estimator))
    # An ensemble's members share one table, so a member that needs numbers decides, unless it has them anyway.
    members_code = [_may_code(member) for member in members(estimator)]
    are_numbers = coding.is_plain and not any(code.time for code in coding.columns)
    return any(members_code) and (are_numbers or all(members_code))


class Levels(NamedTuple):
    """A column's categories in training. `codes` has the one for each of our levels, and last -1 for any other."""

    dtype: Any
    codes: Indices

    @classmethod
    def of(cls, code: ColumnCode, dtype: Any) -> Levels:
        """The categories of the user's `dtype`, if there is one, keep their type and order, as in a direct fit."""
        import pandas as pd

        n_levels = len(code.levels or ())
        codes = np.append(np.arange(n_levels), -1)
        if dtype is None:
            return cls(pd.CategoricalDtype(list(code.levels or ())), codes)
        categories: Any = Columns(pd.Series(dtype.categories, dtype=dtype).to_frame()).read(0)
        level_numbers = code.values(categories)
        known = np.flatnonzero((level_numbers >= 0) & (level_numbers < n_levels))
        codes[level_numbers[known].astype(np.intp)] = known
        return cls(dtype, codes)

    def column(self, values: Doubles) -> Any:
        import pandas as pd

        return pd.Categorical.from_codes(
            self.codes[np.nan_to_num(values, nan=-1).astype(np.intp)], dtype=self.dtype
        )


def _categorical_dtypes(source: Any) -> dict[int, Any]:
    """The type of each categorical column of a pandas frame, by its position."""
    dtypes = source.dtypes if offers(source, "iloc") else ()
    return {position: dtype for position, dtype in enumerate(dtypes) if str(dtype) == "category"}


@dataclass(frozen=True, eq=False)
class TableAdapter:
    """Settled once for an estimator and a table, so that new rows are given as the training rows were.

    kind: SOURCE is X as the user gave it, but for its screened `numbers`. FRAME has its columns as numbers and
        categories, with cells left missing. NUMBERS are the standard inputs, with missing cells filled.
    between_steps: scikit-learn's `transform_output`, which a worker does not inherit from the caller.
    levels: of each column, by its position, that must have the categories of training.
    names: of a frame's columns. as_text: the positions of those that CatBoost is to take for categories.
    n_inputs: of NUMBERS. Like `names`, it leaves out derived columns where settings go by the user's own.
    """

    kind: str
    between_steps: str
    levels: dict[int, Levels] = field(default_factory=dict)
    names: tuple[str, ...] = ()
    as_text: tuple[int, ...] = ()
    n_inputs: int | None = None
    numbers: ScreenedNumbers = field(default_factory=ScreenedNumbers)

    @classmethod
    def of(cls, estimator: Any, dataset: Dataset) -> TableAdapter:
        from sklearn import get_config

        coding, between_steps = dataset.coding, get_config()["transform_output"]
        dtypes, readers = _categorical_dtypes(dataset.features.source), _readers(estimator)
        if coding.given != coding.columns and _has_settings_by_column(estimator):
            coding = replace(coding, columns=coding.given)
        # An empty column goes as numbers, since XGBoost fails on one without categories.
        codes = {position: code for position, code in enumerate(coding.columns) if code.levels}
        n_levels = max((len(code.levels or ()) for code in codes.values()), default=0)
        if all(will_predict(part) and _takes_categories(part, n_levels) for part in readers):
            levels = {position: Levels.of(code, dtypes.get(position)) for position, code in codes.items()}
            return cls(FRAME, between_steps, levels, _names(readers, coding), _as_text(readers, coding))
        if not _codes_its_own_columns(estimator, coding):
            return cls(NUMBERS, between_steps, n_inputs=coding.n_inputs)
        numbers = ScreenedNumbers.of(estimator, dataset.features)
        if not any(will_predict(part) and _takes_categories(part, 1) for part in parts(estimator)):
            return cls(SOURCE, between_steps, numbers=numbers)
        typed = {i: Levels.of(code, dtypes[i]) for i, code in codes.items() if i in dtypes}
        return cls(SOURCE, between_steps, typed, numbers=numbers)

    @property
    def needs_source(self) -> bool:
        return self.kind == SOURCE

    def as_configured(self) -> AbstractContextManager[None]:
        """Routing stays off, as fastboot addresses weights and groups to a step by its name."""
        from sklearn import config_context

        return config_context(transform_output=self.between_steps, enable_metadata_routing=False)

    def table(self, features: Features, transform: Transform) -> Any:
        if self.kind == NUMBERS:
            return np.ascontiguousarray(transform.filled(features.inputs)[:, : self.n_inputs])
        if self.kind == FRAME:
            return self._frame(features.values)
        return self._retyped(self.numbers.table(features, transform))

    def training_table(self, features: Features, transform: Transform) -> Any:
        self.numbers.learn(features, transform)
        table = self.table(features, transform)
        if self.kind == FRAME:
            # Histogram boosting fails on a column of numbers with none in it. A constant is as useless.
            table[[name for name, cells in table.select_dtypes(float).items() if cells.isna().all()]] = 0.0
        return table

    def _frame(self, values: Doubles) -> Any:
        import pandas as pd

        columns: list[Any] = list(values.T[: len(self.names)])
        for position, levels in self.levels.items():
            columns[position] = levels.column(columns[position])
        for position in self.as_text:
            # CatBoost refuses a category that is missing or a float.
            cells = (f"{cell:.17g}" if isinstance(cell, float) else str(cell) for cell in columns[position])
            columns[position] = np.array(list(cells), object)
        return pd.DataFrame(dict(zip(self.names, columns, strict=True)))

    def _retyped(self, source: Any) -> Any:
        """New rows may have as text, or under other codes, what training had as categories."""
        if not self.levels or not offers(source, "iloc"):
            return source
        import pandas as pd

        source = source.copy(deep=False)
        for position, (dtype, _) in self.levels.items():
            cells = source.iloc[:, position].astype(object)
            new = pd.Index(cells.dropna().unique()).difference(dtype.categories, sort=False)
            categories = dtype.categories.append(new) if len(new) else dtype.categories
            source.isetitem(position, pd.Categorical(cells, categories, dtype.ordered))
        return source


def _names(readers: list[Any], coding: Coding) -> tuple[str, ...]:
    """LightGBM and XGBoost refuse some signs in a name. The position keeps mended names apart."""
    names = [code.name for code in coding.columns]
    if any(map(named_categories, readers)) or not {"lightgbm", "xgboost"} & {*map(library, readers)}:
        return tuple(names)
    if not any(_NOT_IN_NAMES.search(name.replace(" ", "")) for name in names):
        return tuple(names)
    return tuple(f"{_NOT_IN_NAMES.sub('_', name)}_{position}" for position, name in enumerate(names))


def _as_text(readers: list[Any], coding: Coding) -> tuple[int, ...]:
    named = {
        column for part in readers if "cat_features" in part.get_params() for column in named_categories(part)
    }
    return tuple(position for position, code in enumerate(coding.columns) if {position, code.name} & named)
