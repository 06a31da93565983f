"""What `explain` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._checks import listing
from fastboot._display import Cells, Passage, Shown
from fastboot._inference import INTERVAL_LABEL, Score, public_fields
from fastboot._model import Model
from fastboot._outcomes import Outcome
from fastboot._text import Serious, counted, number, shortened, span
from fastboot.explanation._effects import AVERAGED_ROWS, Effect

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

_PARTS = ("effect", "low", "high")


class ByColumn(dict[str, T]):
    """A dict that says why a column is not in it. A model of an array may be asked for its column 0."""

    def __init__(self, items: Mapping[str, T], why_empty: str | None = None) -> None:
        super().__init__(items)
        self._why_empty = why_empty

    def __missing__(self, column: Any) -> T:
        if str(column) in self:
            return self[str(column)]
        raise KeyError(
            self._why_empty or f"{column!r} is not one of the model's columns: {listing(self, most=30)}"
        )


def _for_json(values: Array) -> list[Any]:
    """Dates as ISO text, and durations as days."""
    if values.dtype.kind == "M":
        return np.datetime_as_string(values, "auto").tolist()
    return (values / np.timedelta64(1, "D") if values.dtype.kind == "m" else values).tolist()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Explanation(Shown):
    """The result of `explain`: each column's `importance` in a model, and the columns' `effects`.

    Print it for a summary.

    Attributes
    ----------
    task : str
        "classification", "regression", "count", "amount" or "survival".
    positive : label or None
        Of two classes, the one whose probability the effects are.
    measure : str or None
        What importance is measured by; None if `y` was not given.
    importance : dict of str to Score
        For each column, the most important first, how much worse the measure is with that column shuffled. The
        `estimate` is positive for a column that matters, whichever way the measure runs. The 95% `interval` allows for
        the sampling of these rows, and not for that of the training rows. It is empty if `y` was not given.
    n_rows : int
        The number of rows given.
    n_sampled : int
        The number of rows used. It is less if there were more than `max_rows`, or some had a weight of 0.
    seed : int
        The seed that was used. Given as `rng`, it reproduces the result.
    warnings : tuple of str
        The text of each warning that was given.
    """

    task: str
    positive: Any
    measure: str | None = None
    importance: dict[str, Score] = field(default_factory=dict)
    n_rows: int
    n_sampled: int
    seed: int
    warnings: tuple[str, ...] = ()
    _effects: dict[str, Effect]
    _outcome: Outcome
    _probabilistic: bool
    _n_fits: int

    @classmethod
    def _of(cls, model: Model, effects: dict[str, Effect], n_sampled: int, seed: int) -> Explanation:
        """With effects alone."""
        return cls(
            task=model.task,
            positive=model.positive,
            n_rows=n_sampled,
            n_sampled=n_sampled,
            seed=seed,
            _effects=effects,
            _outcome=model._rule.outcome,
            _probabilistic=model._rule.probabilistic,
            _n_fits=len(model._blend),
        )

    @cached_property
    def effects(self) -> dict[str, pd.DataFrame]:
        """Each column's partial dependence, as a dict of pandas frames by the column's name.

        A frame has `value`, `effect`, `low` and `high`. The `effect` is the mean probability of the positive class, or
        the mean prediction, when every row is given that `value` in the column. With more than two classes, the frame
        has rows for each `class`.

        The values of a number, a date or a duration are its own: all of them if there are at most 21, and otherwise up
        to 21 from about the 1st to the 99th percentile. Those of a category are its 30 commonest levels. The effects of
        a missing cell and of special codes, such as -9 for "no record", are not in the frame, but are in the plot and
        in `to_dict`.

        **The band from** `low` **to** `high` **is not a confidence interval.** It reaches two standard deviations among
        the model's fits to either side, and shows where they disagree. The fits share most of their rows and all of
        their bias, so it often misses the true effect. For a model of one fit, both ends equal `effect`.
        """
        import pandas as pd

        tables = {name: self._table(effect.values, effect.curves) for name, effect in self._effects.items()}
        return ByColumn({name: pd.DataFrame(table) for name, table in tables.items()})

    def _table(self, values: Array, curves: Doubles) -> dict[str, Array]:
        """The columns of a table that has a row for each value of each curve."""
        n_curves = curves.shape[2]
        table = {"value": np.tile(values, n_curves)}
        table |= {part: heights.T.ravel() for part, heights in zip(_PARTS, curves, strict=True)}
        return table | {"class": np.repeat(self._classes, len(values))} if n_curves > 1 else table

    def _json_table(self, values: Array, curves: Doubles) -> dict[str, list[Any]]:
        return {key: _for_json(cells) for key, cells in self._table(values, curves).items()}

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values, which is what ``fastboot-nn explain --json`` prints.

        Returns
        -------
        dict
            The attributes by name, with "effects", and "band", which says in words what `low` and `high` are. Each
            effect is a dict of lists, with dates as ISO text and durations in days. If the column has missing cells,
            their effect comes last, with the value None. "special_codes" holds the effects of such codes in the same
            form, for each column that has any.
        """
        effects, special_codes = {}, {}
        for name, effect in self._effects.items():
            effects[name] = self._json_table(effect.values, effect.curves)
            if effect.missing is not None:
                for key, cells in self._json_table(np.array([None]), effect.missing[:, None]).items():
                    effects[name][key] += cells
            if len(effect.special_codes):
                special_codes[name] = self._json_table(effect.special_codes, effect.special_curves)
        importance = {
            name: {"estimate": score.estimate, "interval": score.interval}
            for name, score in self.importance.items()
        }
        return public_fields(self) | {
            "importance": importance,
            "effects": effects,
            "special_codes": special_codes,
            "band": self._band,
            "warnings": list(self.warnings),
        }

    def to_frame(self) -> pd.DataFrame:
        """Return a table of the columns, those that matter most first.

        Returns
        -------
        pandas.DataFrame
            A row for each column, with `importance`, its interval's `low` and `high`, and `effect_range`. The last is
            the highest effect less the lowest; of many classes, it is that of the class that moves most.
        """
        import pandas as pd

        lines = []
        for name in self._order:
            score = self.importance.get(name)
            figures = [score.estimate, *(score.interval or (None, None))] if score else [None] * 3
            lines.append([*figures, self._ranges(name).max()])
        index = pd.Index(self._order, name="column")
        return pd.DataFrame(lines, index, ["importance", "low", "high", "effect_range"], dtype=float)

    def _ranges(self, name: str) -> Doubles:
        """(n_curves,) the highest effect of that column less the lowest."""
        curves = self._effects[name].curves[0]
        return np.ptp(curves, axis=0) if len(curves) else np.zeros(curves.shape[1])

    @cached_property
    def _widest(self) -> float:
        """The range of the effect that moves most, which sets the decimals of all."""
        return max(float(self._ranges(name).max()) for name in self._effects)

    @property
    def _order(self) -> list[str]:
        """The columns that matter most come first."""
        return list(self.importance) or sorted(self._effects, key=lambda name: -self._ranges(name).max())

    @property
    def _classes(self) -> list[Any]:
        return self._outcome.decided_classes.tolist()

    @property
    def _prediction_name(self) -> str:
        """What an effect is the mean of."""
        if not self._outcome.is_categorical:
            return self._outcome.prediction_name
        word = "probability" if self._probabilistic else "score"
        if self.positive is None:
            return f"{word} of a class"
        return f"{word} of {'' if isinstance(self.positive, str) else 'class '}{shortened(self.positive)}"

    @property
    def _band(self) -> str | None:
        if self._n_fits == 1:
            return None
        return f"two standard deviations among the model's {self._n_fits:,} fits; not a confidence interval"

    def _extremes(self, name: str) -> list[str]:
        """The cells for a column's lowest and highest effect. Of many classes, first the one that moves most."""
        effect, curve = self._effects[name], int(self._ranges(name).argmax())
        heights, values = effect.curves[0, :, curve], _for_json(effect.values)
        like = 1 if self._outcome.decision else self._widest or None
        cells = ["", ""]
        for end, index in enumerate((heights.argmin(), heights.argmax()) if len(heights) else ()):
            value, is_flat = values[index], len(heights) > 1 and not np.ptp(heights)
            where = f"at {value:,.6g}" if isinstance(value, float) else f"at {shortened(value)}"
            cells[end] = f"{number(heights[index], like=like)} {'throughout' if is_flat else where}"
        return [shortened(self._classes[curve]), *cells] if self._outcome.n_logits > 1 else cells

    def _cells(self) -> Cells:
        """The header and the lines of its table."""
        header = ["column", "importance", INTERVAL_LABEL] if self.importance else ["column"]
        if self._outcome.n_logits > 1:
            header.append("class")
        # A digit more than the largest needs, for the many that are smaller.
        like = max((abs(score.estimate) for score in self.importance.values()), default=0) / 10
        lines = []
        for name in self._order:
            score = self.importance.get(name)
            figures = [number(score.estimate, like=like), span(score.interval, like=like)] if score else []
            lines.append([shortened(name, 30), *figures, *self._extremes(name)])
        return [*header, "lowest effect", "highest effect"], lines

    @property
    def _notes(self) -> list[str]:
        importance = (
            f"Permutation importance is how much worse {self.measure} gets when the column is shuffled. Its interval "
            "is for this model on rows like these. On the training rows, it also counts what the model has overfitted."
            if self.importance
            else "There is no importance, as it needs each row's outcome."
        )
        typical = f" {AVERAGED_ROWS:,} typical" if self.n_sampled > AVERAGED_ROWS else " the"
        effect = (
            f"An effect (partial dependence) is the mean {self._prediction_name} when{typical} rows are all given "
            "one value in the column. It describes the model, and not what causes the outcome."
        )
        return [importance, effect]

    @property
    def _rows(self) -> str:
        whole = counted(self.n_rows, "row")
        return whole if self.n_sampled == self.n_rows else f"a sample of {self.n_sampled:,} of {whole}"

    def _passages(self) -> list[Passage]:
        notes = [*self._notes, *(f"Note: {text}." for text in self.warnings if not isinstance(text, Serious))]
        return [f"What each column does, on {self._rows}", self._cells(), "\n".join(notes)]
